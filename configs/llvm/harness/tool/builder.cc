#include "builder.h"

#include <map>

#include "llvm/ADT/StringExtras.h"
#include "passes.h"

namespace elcano {
namespace {

Command HostCommand(const Program& program, Mode mode, const fs::path& folder) {
  Command command = {.folder = folder, .variables = HostVariables(program.study, mode)};
  // LLVM spends much of its time in malloc, and gains from this one's huge pages.
  command.variables.emplace_back("LD_PRELOAD=libmimalloc.so");
  if (mode == Mode::kRecord || mode == Mode::kLive) {
    command.variables.push_back("HOST_POLICY=" + fs::absolute("policy.so").native());
  }
  if (program.study == Study::kPipeline && mode == Mode::kReplay) {
    command.variables.push_back("HOST_PIPELINE=" + CheckedPipeline(Read(kPipelineFile)));
  }
  if (mode != Mode::kStock) command.cpu_limit = 20 + 10 * program.stock_cpu_seconds;
  return command;
}

double BuildThin(const Program& program, Mode mode, const fs::path& folder) {
  for (const size_t module : AllModules(program)) {
    fs::create_symlink(program.folder / ModuleFile(module, ".bc"),
                       folder / ModuleFile(module, ".o"));
  }
  Words flags = {"-O3", "-flto=thin", "-Wl,--thinlto-jobs=1", "-Xlinker",
                 "--load-pass-plugin=" + HostPlugin()};
  // A recording skips the passes that would drop references to dead code.
  flags.push_back(mode == Mode::kRecord ? "-Wl,--noinhibit-exec"
                                        : std::string("-Wl,--thinlto-cache-dir=") + kThinCache);
  return Link(program, flags, HostCommand(program, mode, folder)).cpu_seconds;
}

}  // namespace

fs::path Clang() { return Cache() / "llvm/bin/clang"; }

std::string LibraryPath() {
  return "LD_LIBRARY_PATH=" + (Cache() / "llvm/lib").native() + ":" +
         (Cache() / "env/lib").native();
}

std::string HostPlugin() { return Cache() / "tools/host.so"; }

Words HostVariables(Study study, Mode mode) {
  return {LibraryPath(), "HOST_STUDY=" + std::to_string(static_cast<int>(study)),
          "HOST_MODE=" + std::to_string(static_cast<int>(mode))};
}

fs::path ObjectFile(const Program& program, size_t module) {
  if (program.study != Study::kInlineSpeed) return ModuleFile(module, ".o");
  return fs::path(kThinCache) / program.modules[module].cache_entry;
}

double Build(const Program& program, Mode mode, const fs::path& folder,
             const std::vector<size_t>& modules) {
  fs::create_directories(folder);
  if (program.study == Study::kInlineSpeed) return BuildThin(program, mode, folder);

  std::map<Words, Words> inputs;
  for (const size_t module : modules) {
    const std::string bitcode = ModuleFile(module, ".bc");
    fs::create_symlink(program.folder / bitcode, folder / bitcode);
    inputs[program.modules[module].backend].push_back(bitcode);
  }
  const bool needs_no_code = mode == Mode::kRecord && program.study == Study::kInlineSize;
  double seconds = 0;
  for (const auto& [backend, files] : inputs) {
    Command command = HostCommand(program, mode, folder);
    command.words = Words{Clang(), "-cc1", needs_no_code ? "-emit-llvm-only" : "-emit-obj"} +
                    backend + Words{"-fpass-plugin=" + HostPlugin(), "-x", "ir"} + files;
    seconds += RunOrFail(command, "Compiling " + program.name()).cpu_seconds;
  }
  if (mode != Mode::kRecord) seconds += Link(program, {}, {.folder = folder}).cpu_seconds;
  return seconds;
}

Exit Link(const Program& program, const Words& flags, Command command) {
  const fs::path lld = Cache() / "llvm/bin/ld.lld";
  Words objects;
  for (const size_t module : AllModules(program)) objects.push_back(ModuleFile(module, ".o"));
  command.variables.push_back(LibraryPath());

  if (program.link.empty()) {
    // The linker keeps each COMDAT section, its unwind entry and each string once.
    command.words = Words{lld,
                          "--threads=1",
                          "--noinhibit-exec",
                          "--unresolved-symbols=ignore-all",
                          "--allow-multiple-definition",
                          "--eh-frame-hdr",
                          "-o",
                          kProgramFile} +
                    objects;
    return RunOrFail(command, "Joining the objects of " + program.name());
  }
  // Threads would only compete with the worker's other jobs.
  const Words driver = {Cache() / "env/bin/clang++-22", "--no-default-config",
                        "--ld-path=" + lld.native(), "-Wl,--threads=1"};
  const Words libraries = program.has_recipe()
                              ? Words{"--config=" + (Cache() / "pinned.cfg").native()}
                              : program.link_flags;
  WriteScript(command.folder / "c++", "exec " + Quoted(driver + libraries + flags) + R"( "$@")");
  command.words = {"/bin/sh", "-ec", program.link};
  command.variables = command.variables + Words{"CXX=./c++", "OBJECTS=" + llvm::join(objects, " "),
                                                std::string("PROGRAM=") + kProgramFile};
  Exit exit = RunOrFail(command, "Linking " + program.name());
  if (!fs::exists(command.folder / kProgramFile)) Fail("The link command must write $PROGRAM.");
  return exit;
}

}  // namespace elcano
