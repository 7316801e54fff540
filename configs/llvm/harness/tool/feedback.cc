#include "feedback.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <memory>
#include <ranges>
#include <set>
#include <utility>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"

namespace elcano {
namespace {

// Every train case's feedback shares one prompt.
constexpr size_t kFunctionsShown = 4;
constexpr int kCalleesShown = 2;
constexpr int kHotCallsShown = 4;
constexpr size_t kNameBytes = 48;

// Lines to show, each with its weight.
using Ranked = std::vector<std::pair<int64_t, std::string>>;

Words Heaviest(Ranked items, int count) {
  std::ranges::sort(items, std::greater());
  Words heaviest;
  for (auto& [weight, text] : items | std::views::take(count)) {
    if (weight > 0) heaviest.push_back(std::move(text));
  }
  return heaviest;
}

// Without parameters or template arguments.
std::string ShortName(const std::string& symbol) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) {
    return symbol.substr(0, kNameBytes);
  }
  const std::unique_ptr<char, decltype(&std::free)> whole(
      demangler.getFunctionName(nullptr, nullptr), std::free);
  std::string name;
  int depth = 0;
  for (const char c : llvm::StringRef(whole.get())) {
    const bool is_operator = llvm::StringRef(name).rtrim("<>-=").ends_with("operator");
    depth += c == '<' && !is_operator;
    if (depth == 0) name += c;
    depth -= c == '>' && depth > 0;
  }
  return llvm::StringRef(name).take_back(kNameBytes).str();
}

template <typename Map>
const typename Map::mapped_type& At(const Map& map, const std::string& key) {
  static const typename Map::mapped_type kNone = {};
  const auto entry = map.find(key);
  return entry == map.end() ? kNone : entry->second;
}

std::string Facts(const Calls& calls) {
  return llvm::formatv("({0}, {1} instr, {2} uses)", calls.linkage, calls.instructions, calls.uses);
}

// What was decided otherwise about the calls to this function.
std::string AsCallee(const std::string& name, const BesideStock<Decisions>& decisions) {
  const Calls& stock = At(decisions.stock.by_callee, name);
  const Calls& now = At(decisions.now.by_callee, name);
  if (now.inlined + now.kept == 0 || (now.inlined == stock.inlined && now.kept == stock.kept)) {
    return "";
  }
  return llvm::formatv(" {0} Inlined at {1} of {2} calls (stock: {3} of {4}).", Facts(now),
                       now.inlined, now.inlined + now.kept, stock.inlined,
                       stock.inlined + stock.kept);
}

// And about the calls from it.
std::string AsCaller(const std::string& name, const BesideStock<Decisions>& decisions) {
  Ranked inlined;
  Ranked kept;
  for (const auto& [callee, now] : At(decisions.now.by_caller, name)) {
    const Calls& stock = At(At(decisions.stock.by_caller, name), callee);
    const int more = now.inlined - stock.inlined;
    const int count = more > 0 ? more : std::min(-more, now.kept - stock.kept);
    if (count <= 0) continue;
    (more > 0 ? inlined : kept)
        .emplace_back(int64_t{count} * now.instructions,
                      llvm::formatv("{0}x {1} {2}", count, ShortName(callee), Facts(now)));
  }
  std::string text;
  for (const auto& [verb, calls] : {std::pair{"inlines", &inlined}, {"calls", &kept}}) {
    if (calls->empty()) continue;
    text += llvm::formatv(" Unlike stock, {0} {1}.", verb,
                          llvm::join(Heaviest(*calls, kCalleesShown), ", "));
  }
  return text;
}

std::string Changes(const Amounts& stock, const Amounts& now,
                    const BesideStock<Decisions>& decisions) {
  Amounts changes = now;
  for (const auto& [name, amount] : stock) changes[name] -= amount;
  std::string text;
  for (const int sign : {1, -1}) {
    Ranked ranked;
    for (const auto& [name, change] : changes) ranked.emplace_back(sign * change, name);
    // One instance of a template stands for the others.
    std::set<std::string> shown;
    for (const std::string& name : Heaviest(ranked, ranked.size())) {
      if (shown.size() == kFunctionsShown) break;
      if (!shown.insert(ShortName(name)).second) continue;
      text += llvm::formatv("\n{0}{1} {2}: {3} -> {4}.", sign > 0 ? "+" : "", changes[name],
                            ShortName(name), At(stock, name), At(now, name));
      if (!stock.contains(name) || !now.contains(name)) text += AsCallee(name, decisions);
      if (now.contains(name)) text += AsCaller(name, decisions);
    }
  }
  return text.empty() ? " none." : text;
}

std::string Tally(const BesideStock<Decisions>& decisions) {
  const auto& [stock, now] = decisions;
  if (now.by_callee.empty()) return "";
  std::string text = llvm::formatv(", calls inlined {0} of {1} -> {2} of {3}", stock.inlined,
                                   stock.inlined + stock.kept, now.inlined, now.inlined + now.kept);
  if (now.refused > 0) text += llvm::formatv(" ({0} refused by the growth limit)", now.refused);
  return text;
}

}  // namespace

int64_t Total(const Amounts& amounts) {
  int64_t total = 0;
  for (const auto& [name, amount] : amounts) total += amount;
  return total;
}

std::string SizeFeedback(const BesideStock<Sizes>& sizes, const BesideStock<Decisions>& decisions) {
  const auto& [stock, now] = sizes;
  const auto data = [](const Sizes& of) { return of.loaded - of.text - of.unwind; };
  return llvm::formatv(
      "Stock -> now: .text {0} -> {1} bytes, unwind tables {2} -> {3}, data and switch tables {4} "
      "-> {5}, functions {6} -> {7}{8}.\nFunctions that changed most, in bytes:{9}",
      stock.text, now.text, stock.unwind, now.unwind, data(stock), data(now),
      stock.functions.size(), now.functions.size(), Tally(decisions),
      Changes(stock.functions, now.functions, decisions));
}

std::string SpeedFeedback(const BesideStock<Amounts>& counts,
                          const BesideStock<Decisions>& decisions) {
  std::string text = llvm::formatv(
      "Counted instructions are a proxy for time. Stock -> now: {0} -> {1} instructions{2}.\n"
      "Functions that changed most, in instructions run:{3}",
      Total(counts.stock), Total(counts.now), Tally(decisions),
      Changes(counts.stock, counts.now, decisions));
  Ranked hot;
  for (const auto& [caller, callees] : decisions.now.by_caller) {
    for (const auto& [callee, calls] : callees) {
      if (calls.kept_runs == 0 || !counts.now.contains(caller)) continue;
      hot.emplace_back(calls.kept_runs,
                       llvm::formatv("{0}x {1} -> {2} {3}", calls.kept_runs, ShortName(caller),
                                     ShortName(callee), Facts(calls)));
    }
  }
  if (hot.empty()) return text;
  return text + "\nHottest calls kept, by the profile: " +
         llvm::join(Heaviest(hot, kHotCallsShown), "; ") + ".";
}

}  // namespace elcano
