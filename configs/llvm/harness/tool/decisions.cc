#include "decisions.h"

#include "builder.h"
#include "llvm/ADT/StringExtras.h"
#include "sizes.h"

namespace elcano {
namespace {

uint64_t TakeNumber(llvm::StringRef& line) {
  uint64_t number = 0;
  line = line.ltrim();
  line.consumeInteger(10, number);
  return number;
}

// `f NAME` gives a function the next number. Each other line is `OUTCOME CALLER CALLEE INSTRUCTIONS
// USES RUNS LINKAGE`.
void AddNotes(llvm::StringRef notes, Decisions& decisions) {
  Words names;
  for (llvm::StringRef line : llvm::split(notes, '\n')) {
    if (line.empty()) continue;
    if (line.consume_front("f ")) {
      names.push_back(FunctionName(line));
      continue;
    }
    const char outcome = line.front();
    line = line.drop_front();
    const std::string& caller = names.at(TakeNumber(line));
    const std::string& callee = names.at(TakeNumber(line));
    Calls first;
    first.instructions = TakeNumber(line);
    first.uses = TakeNumber(line);
    const uint64_t runs = TakeNumber(line);
    first.linkage = line.trim();

    const bool inlined = outcome == '1';
    for (auto* callees : {&decisions.by_caller[caller], &decisions.by_callee}) {
      Calls& calls = callees->try_emplace(callee, first).first->second;
      ++(inlined ? calls.inlined : calls.kept);
      if (!inlined) calls.kept_runs += runs;
    }
    ++(inlined ? decisions.inlined : decisions.kept);
    decisions.refused += outcome == '-';
  }
}

}  // namespace

Decisions Decisions::Load(const Program& program, const fs::path& folder) {
  Decisions decisions;
  for (const size_t module : AllModules(program)) {
    AddNotes(ReadIfThere(folder / ModuleFile(module, ".notes")).value_or(""), decisions);
  }
  return decisions;
}

}  // namespace elcano
