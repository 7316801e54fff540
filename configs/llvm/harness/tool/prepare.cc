#include "prepare.h"

#include <algorithm>
#include <map>
#include <set>

#include "builder.h"
#include "frontend.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ThreadPool.h"
#include "sizes.h"
#include "workload.h"

namespace elcano {
namespace {

constexpr size_t kFilesInACase = 40;

// A folder of `described`.
struct Project {
  std::string Text(const char* name) const { return ReadIfThere(folder / name).value_or(""); }
  fs::path commands() const { return fs::canonical(folder / "compile_commands.json"); }

  fs::path folder;
  std::vector<Unit> units;
};

struct Case {
  std::string split;
  Program program;
  std::vector<const Unit*> units;
  // The command that trains its profile, if that is not its check.
  std::string profile;
};

template <typename Items, typename Function>
void OnAllCores(Items& items, const Function& function) {
  llvm::DefaultThreadPool pool;
  for (auto& item : items) pool.async([&] { function(item); });
}

std::vector<Project> ReadProjects(const fs::path& described) {
  std::vector<Project> projects;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(described), {})) {
    Project& project = projects.emplace_back(Project{.folder = folder});
    fs::create_directory(folder / "units");
    for (Source& source : ReadCompileCommands(project.commands(), project.Text("files"))) {
      project.units.push_back({.source = std::move(source),
                               .stem = folder / "units" / std::to_string(project.units.size())});
    }
  }
  return projects;
}

std::string Report(const std::vector<Project>& projects) {
  int compiled = 0;
  std::set<std::string> dropped;
  std::map<std::string, Words> skipped;
  for (const Project& project : projects) {
    const fs::path top = project.commands().parent_path();
    for (const Unit& unit : project.units) {
      dropped.insert(unit.dropped_flags.begin(), unit.dropped_flags.end());
      if (unit.source.skipped.empty()) {
        ++compiled;
      } else if (fs::exists(project.folder / "recipe")) {
        Fail(project.folder.filename().native() + ": " + unit.source.file + ": " +
             unit.source.skipped);
      } else {
        skipped[unit.source.skipped].push_back(unit.source.path.lexically_relative(top));
      }
    }
  }
  std::string report = llvm::formatv("Source files compiled: {0}\n", compiled);
  if (!dropped.empty()) report += "Flags that clang rejects: " + llvm::join(dropped, " ") + "\n";
  for (const auto& [reason, files] : skipped) {
    report +=
        llvm::formatv("Skipped {0}, as {1}: {2}\n", files.size(), reason, llvm::join(files, ", "));
  }
  if (compiled == 0) Fail(report + "That leaves nothing to measure.");
  return report;
}

// A linked program is one case. Loose files are dealt to the splits, three, one and one in turn.
std::vector<Case> CasesOf(const Project& project, Study study, const fs::path& programs) {
  std::vector<const Unit*> units;
  for (const Unit& unit : project.units) {
    if (unit.source.skipped.empty()) units.push_back(&unit);
  }
  const Program whole = {.folder = programs / project.folder.filename(),
                         .study = study,
                         .link_flags = ToolchainFlags(units[0]->source.flags),
                         .link = project.Text("link"),
                         .check = project.Text("check")};
  if (!whole.link.empty()) return {{project.Text("split"), whole, units, project.Text("profile")}};

  std::ranges::sort(units, {}, [](const Unit* unit) { return unit->source.path; });
  std::map<std::string, std::vector<const Unit*>> splits;
  for (size_t i = 0; i < units.size(); ++i) {
    splits[std::array{"train", "train", "validation", "train", "test"}[i % 5]].push_back(units[i]);
  }
  std::vector<Case> cases;
  for (const auto& [split, members] : splits) {
    const size_t count = (members.size() + kFilesInACase - 1) / kFilesInACase;
    for (size_t i = 0; i < count; ++i) {
      cases.push_back({split,
                       whole,
                       {members.begin() + i * members.size() / count,
                        members.begin() + (i + 1) * members.size() / count}});
      cases.back().program.folder = programs / (split + "-" + std::to_string(i + 1));
    }
  }
  return cases;
}

fs::path ProfileOf(const Unit& unit) { return unit.stem.parent_path() / "profile"; }

void TakeProfile(const Case& c, const Frontend& frontend) {
  const fs::path folder = c.units[0]->stem.parent_path() / "instrumented";
  fs::create_directories(folder / "raw");
  for (size_t i = 0; i < c.units.size(); ++i) {
    fs::rename(c.units[i]->File(".o"), folder / ModuleFile(i, ".o"));
  }
  Link(c.program, frontend.ProfileLinkFlags(), {.folder = folder});
  Program trainer = c.program;
  if (!c.profile.empty()) trainer.check = c.profile;
  RunWorkload(
      trainer, folder / kProgramFile,
      {.input = "profile", .variables = {"LLVM_PROFILE_FILE=" + (folder / "raw/%m").native()}});
  RunOrFail(
      {.words = {frontend.ProfileTool(), "merge", "-o", ProfileOf(*c.units[0]), folder / "raw"}},
      "Merging the profile of " + c.program.name());
}

// lld names a cached object by a digest of its own, but the object names its source. Sources of one
// name get no entry, and are compiled in every trial.
void FindCacheEntries(Case& c) {
  std::multimap<std::string, std::string> entries;
  for (const fs::path entry : fs::directory_iterator(c.program.stock() / kThinCache)) {
    if (!fs::is_empty(entry)) entries.emplace(Measure(entry).source_file, entry.filename());
  }
  for (size_t i = 0; i < c.units.size(); ++i) {
    const std::string name = fs::path(c.units[i]->source.file).filename();
    if (entries.count(name) == 1) c.program.modules[i].cache_entry = entries.find(name)->second;
  }
}

void BuildStock(Case& c) {
  Program& program = c.program;
  for (size_t i = 0; i < c.units.size(); ++i) {
    fs::copy_file(c.units[i]->File(".bc"), program.folder / ModuleFile(i, ".bc"));
  }
  program.stock_cpu_seconds = Build(program, Mode::kStock, program.stock(), AllModules(program));
  if (program.study == Study::kInlineSpeed) FindCacheEntries(c);
  const fs::path executable = program.stock() / kProgramFile;
  if (!program.check.empty()) {
    Write(program.stock() / "output", RunWorkload(program, executable).out);
  }
  program.Save();
}

void WriteLists(const std::vector<Case>& cases, const fs::path& out) {
  llvm::json::Object splits;
  std::set<std::string> inputs;
  for (const Case& c : cases) {
    llvm::json::Value& names = splits.try_emplace(c.split, llvm::json::Array()).first->second;
    names.getAsArray()->push_back(c.program.name());
    for (const Unit* unit : c.units) inputs.insert(unit->inputs.begin(), unit->inputs.end());
  }
  Write(out / "cases.json", llvm::formatv("{0}", llvm::json::Value(std::move(splits))).str());
  Write(out / "inputs.txt", llvm::join(inputs, "\n") + "\n");
}

}  // namespace

void PrepareCorpus(Study study, const fs::path& clang, const fs::path& described,
                   const fs::path& out) {
  const Frontend frontend(study, clang);
  std::vector<Project> projects = ReadProjects(described);
  std::vector<Unit*> units;
  for (Project& project : projects) {
    for (Unit& unit : project.units) {
      if (unit.source.skipped.empty()) units.push_back(&unit);
    }
  }
  // A large file that came last would leave the other cores idle.
  std::ranges::sort(units, std::greater(), [](Unit* u) { return fs::file_size(u->source.path); });
  OnAllCores(units, [&](Unit* unit) { frontend.Compile(*unit); });
  std::erase_if(units, [](const Unit* unit) { return !unit->source.skipped.empty(); });
  const std::string report = Report(projects);
  // A link error may be due to a skipped file.
  llvm::errs() << report;

  std::vector<Case> cases;
  for (const Project& project : projects) {
    for (Case& c : CasesOf(project, study, out / "programs")) {
      fs::create_directories(c.program.folder);
      for (const Unit* unit : c.units) c.program.modules.push_back(unit->module);
      if (fs::exists(project.folder / "recipe")) {
        fs::copy(project.folder / "recipe", c.program.folder / "recipe",
                 fs::copy_options::recursive);
      }
      cases.push_back(std::move(c));
    }
  }
  if (study == Study::kInlineSpeed) {
    OnAllCores(cases, [&](const Case& c) { TakeProfile(c, frontend); });
    OnAllCores(units, [&](Unit* unit) { frontend.CompileWithProfile(*unit, ProfileOf(*unit)); });
  }
  OnAllCores(cases, BuildStock);
  WriteLists(cases, out);
  std::string retries;
  for (const Project& project : projects) {
    for (const Unit& unit : project.units) retries += unit.retry;
  }
  Write(out / "retry.sh", retries);
  Write(out / "report.txt", report);
}

}  // namespace elcano
