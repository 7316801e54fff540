#include "trial.h"

#include <unistd.h>

#include "builder.h"
#include "feedback.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "passes.h"
#include "scratch.h"
#include "workload.h"

namespace elcano {
namespace {

bool IsTimed() { return Variable("ELCANO_VAR_MEASURE") == "time"; }

// A timing is repeated many times, so its program is kept under the policy that built it. That
// needs knobs that are literals.
fs::path TimedProgram(const Program& program) {
  return Scratch().Lasting(Digest({program.name(), Read("policy.so")}));
}

Words ReadTraces(const Program& program, const fs::path& folder) {
  // A pipeline is every module's one decision.
  if (program.study == Study::kPipeline) return Words(program.modules.size(), Read(kPipelineFile));
  Words traces;
  for (const size_t module : AllModules(program)) {
    const std::optional<std::string> trace = ReadIfThere(folder / ModuleFile(module, ".trace"));
    // A link command may leave a module out, and then ThinLTO decides nothing on it.
    if (!trace && program.study != Study::kInlineSpeed) {
      Fail(llvm::Twine("A trace is missing. ") + kRules);
    }
    traces.push_back(trace.value_or(""));
  }
  return traces;
}

void WriteTraces(const Words& traces, const fs::path& folder) {
  // Nothing that the candidate left can be in a new folder.
  if (!fs::create_directory(folder)) Fail(kRules);
  for (size_t module = 0; module < traces.size(); ++module) {
    Write(folder / ModuleFile(module, ".trace"), traces[module]);
  }
}

// A module's notes, a NUL, and its object. Absent if the build made no object for it.
std::optional<std::string> Pack(const Program& program, size_t module, const fs::path& folder) {
  const std::optional<std::string> object = ReadIfThere(folder / ObjectFile(program, module));
  if (!object) return std::nullopt;
  return ReadIfThere(folder / ModuleFile(module, ".notes")).value_or("") + '\0' + *object;
}

void Unpack(llvm::StringRef packed, const Program& program, size_t module, const fs::path& folder) {
  const auto [notes, object] = packed.split('\0');
  const fs::path path = folder / ObjectFile(program, module);
  fs::create_directories(path.parent_path());
  Write(path, object);
  Write(folder / ModuleFile(module, ".notes"), notes);
}

// Compiles only the modules whose decisions are neither stock's nor an earlier trial's.
void Replay(const Program& program, const Words& traces, const fs::path& folder,
            const Scratch& scratch) {
  const auto key = [&](size_t module) {
    return Digest({"module", program.name(), std::to_string(module), traces[module]});
  };
  WriteTraces(traces, folder);
  std::vector<size_t> unseen;
  for (const size_t module : AllModules(program)) {
    const bool as_stock =
        ReadIfThere(program.stock() / ModuleFile(module, ".trace")) == traces[module];
    const std::optional<std::string> packed =
        as_stock ? Pack(program, module, program.stock()) : scratch.Find(key(module));
    packed ? Unpack(*packed, program, module, folder) : unseen.push_back(module);
  }
  Build(program, Mode::kReplay, folder, unseen);
  for (const size_t module : unseen) {
    if (const auto packed = Pack(program, module, folder)) scratch.Keep(key(module), *packed);
  }
}

Amounts ParseCounts(llvm::StringRef text) {
  Amounts counts;
  for (const llvm::StringRef line : llvm::split(text, '\n')) {
    const auto [number, name] = line.split(' ');
    if (int64_t count = 0; llvm::to_integer(number, count)) counts[FunctionName(name)] += count;
  }
  return counts;
}

// Other decisions often give the same program, and counting is slow. Stock is counted here too,
// since a count includes the machine's own C library.
Amounts Count(const Program& program, const fs::path& executable, const Scratch& scratch) {
  const std::string key = Digest({"counts", program.name(), Read(executable)});
  std::optional<std::string> counts = scratch.Find(key);
  if (!counts) {
    counts = CountInstructions(program, executable);
    scratch.Keep(key, *counts);
  }
  return ParseCounts(*counts);
}

double Reduction(double stock, double now) { return stock == 0 ? 0 : 100 * (stock - now) / stock; }

std::string Metrics(const Program& program, const fs::path& folder, const Scratch& scratch) {
  const fs::path executable = folder / kProgramFile;
  const fs::path stock = program.stock() / kProgramFile;
  const BesideStock<Sizes> sizes = {Measure(stock), Measure(executable)};
  const BesideStock<Decisions> decisions = {Decisions::Load(program, program.stock()),
                                            Decisions::Load(program, folder)};
  llvm::json::Object metrics{{"loaded_bytes", sizes.now.loaded},
                             {"stock_loaded_bytes", sizes.stock.loaded},
                             {"same_as_stock", Read(executable) == Read(stock) ? 1 : 0}};
  std::string feedback;
  if (IsAboutSize(program.study)) {
    if (!program.check.empty()) CheckOutput(program, RunWorkload(program, executable));
    metrics["size_reduction"] = Reduction(sizes.stock.loaded, sizes.now.loaded);
    metrics["text_reduction"] = Reduction(sizes.stock.text, sizes.now.text);
    feedback = SizeFeedback(sizes, decisions);
  } else {
    const BesideStock<Amounts> counts = {Count(program, stock, scratch),
                                         Count(program, executable, scratch)};
    metrics["proxy_instruction_reduction"] = Reduction(Total(counts.stock), Total(counts.now));
    metrics["size_growth"] = 0 - Reduction(sizes.stock.loaded, sizes.now.loaded);
    feedback = SpeedFeedback(counts, decisions);
  }
  metrics["feedback"] = llvm::json::fixUTF8(feedback);
  return llvm::formatv("{0}", llvm::json::Value(std::move(metrics)));
}

void ScoreTimed(const Program& program, const Scratch& scratch) {
  const fs::path folder = "replay";
  std::optional<std::string> packed = ReadIfThere(TimedProgram(program));
  if (!packed) {
    Replay(program, ReadTraces(program, "."), folder, scratch);
    packed = Metrics(program, folder, scratch) + '\0' + Read(folder / kProgramFile);
    Write(TimedProgram(program), *packed);
  }
  const auto [text, executable] = llvm::StringRef(*packed).split('\0');
  Write(kProgramFile, executable);
  llvm::json::Value metrics = llvm::cantFail(llvm::json::parse(text));
  (*metrics.getAsObject())["time_reduction"] = Reduction(1, TimeRatio(program, kProgramFile));
  llvm::outs() << metrics << "\n";
}

}  // namespace

void Record(const Program& program) {
  if (IsTimed()) {
    for (char** entry = environ; *entry != nullptr; ++entry) {
      if (llvm::StringRef(*entry).starts_with("ELCANO_KNOB_")) {
        Fail("Timing needs `knobs: literal`.");
      }
    }
    if (fs::exists(TimedProgram(program))) return;
  }
  Build(program, Mode::kRecord, ".", AllModules(program));
}

void Score(const Program& program) {
  const Scratch scratch;
  if (IsTimed()) {
    ScoreTimed(program, scratch);
  } else {
    // The same decisions give the same program, and many trials repeat an earlier one's.
    const Words traces = ReadTraces(program, ".");
    std::string key = Digest({"metrics", program.name()});
    for (const std::string& trace : traces) key = Digest({key, trace});
    std::optional<std::string> metrics = scratch.Find(key);
    if (!metrics) {
      Replay(program, traces, "replay", scratch);
      metrics = Metrics(program, "replay", scratch);
      scratch.Keep(key, *metrics);
    }
    llvm::outs() << *metrics << "\n";
  }
  scratch.Prune();
}

void Verify(const Program& program) {
  const auto folder = [&](const char* step) { return fs::path(program.name() + "." + step); };
  if (program.study == Study::kPipeline) {
    for (const char* step : {"first", "second"}) {
      Build(program, Mode::kReplay, folder(step), AllModules(program));
    }
    if (Read(folder("first") / kProgramFile) == Read(folder("second") / kProgramFile)) return;
    Fail("Two builds of " + program.name() + " differ. A pass, or the link, does not repeat.");
  }
  Build(program, Mode::kLive, folder("live"), AllModules(program));
  const std::string deployed = Read(folder("live") / kProgramFile);
  Build(program, Mode::kRecord, folder("record"), AllModules(program));
  WriteTraces(ReadTraces(program, folder("record")), folder("replay"));
  Build(program, Mode::kReplay, folder("replay"), AllModules(program));
  if (Read(folder("replay") / kProgramFile) != deployed) {
    Fail("With the policy in the compiler, " + program.name() +
         " is not the program that its decisions give. " + kRules);
  }
}

}  // namespace elcano
