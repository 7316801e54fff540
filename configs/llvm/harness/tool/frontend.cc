#include "frontend.h"

#include "builder.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"

namespace elcano {
namespace {

constexpr size_t kReasonBytes = 200;

Words Tokenize(llvm::StringRef line) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(line, saver, words);
  return {words.begin(), words.end()};
}

std::string FirstError(const Exit& exit) {
  for (const llvm::StringRef line : llvm::split(exit.err, '\n')) {
    const llvm::StringRef error = line.split("error: ").second;
    if (!error.empty()) return error.take_front(kReasonBytes).str();
  }
  return "status " + std::to_string(exit.status);
}

// From a rule for make.
Words ReadInputs(const Unit& unit) {
  Words inputs;
  for (const std::string& word : Tokenize(Read(unit.File(".d")))) {
    const fs::path path = unit.source.folder / llvm::StringRef(word).trim().str();
    if (fs::is_regular_file(path)) inputs.push_back(path.lexically_normal());
  }
  return inputs;
}

}  // namespace

Words Frontend::Flags(const Unit& unit) const {
  return Words{clang_, "--no-default-config"} + unit.source.flags +
         Words{IsAboutSize(study_) ? "-Oz" : "-O3", "-Wno-everything", "-Qunused-arguments",
               "-fno-crash-diagnostics", "-c"};
}

Command Frontend::CommandFor(const Unit& unit, const Words& flags) const {
  return {.words = Flags(unit) + flags + Words{"-x", unit.source.language, unit.source.file},
          .folder = unit.source.folder,
          .variables =
              HostVariables(study_, Mode::kPrepare) + Words{"HOST_STEM=" + unit.stem.native()}};
}

Words Frontend::StudyFlags(const Unit& unit) const {
  // The order of each value's uses steers later passes.
  const Words bitcode = {"-emit-llvm", "-Xclang", "-emit-llvm-uselists", "-o", unit.File(".bc")};
  switch (study_) {
    case Study::kInlineSize:
      return {"-fpass-plugin=" + HostPlugin(), "-emit-llvm", "-o", "/dev/null"};
    case Study::kInlineSpeed:
      return {"-fprofile-generate", "-o", unit.File(".o")};
    case Study::kPriority:
      return bitcode;
    case Study::kPipeline:
      return bitcode + Words{"-Xclang", "-disable-llvm-passes"};
  }
  return {};
}

// What the driver would tell the compiler proper, were this file bitcode.
Words Frontend::BackendFlags(const Unit& unit) const {
  const Command ask = {.words = Flags(unit) + Words{"-###", "-x", "ir", "/dev/null"},
                       .variables = {LibraryPath()}};
  const Words words = Tokenize(RunOrFail(ask, "Asking clang for its flags").err);
  Words flags;
  for (auto word = llvm::find(words, "-cc1"); word != words.end() && *word != "-o"; ++word) {
    // Without -disable-free, a process that compiles many modules does not keep them all.
    if (!llvm::is_contained({"-cc1", "-emit-obj", "-disable-free"}, *word)) flags.push_back(*word);
  }
  return flags;
}

void Frontend::Compile(Unit& unit) const {
  while (true) {
    const Exit exit =
        Run(CommandFor(unit, StudyFlags(unit) + Words{"-MD", "-MF", unit.File(".d")}));
    if (exit.ok()) break;
    const Words dropped = DropRejectedFlags(unit.source.flags, exit.err);
    if (dropped.empty()) {
      unit.source.skipped = "clang cannot compile it: " + FirstError(exit);
      unit.retry = Quoted({"cd", unit.source.folder}) + " && " +
                   Quoted(CommandFor(unit, {"-fsyntax-only"}).words) + "; echo $?\n";
      return;
    }
    unit.dropped_flags = unit.dropped_flags + dropped;
  }
  unit.inputs = ReadInputs(unit);
  if (study_ != Study::kInlineSpeed) unit.module.backend = BackendFlags(unit);
}

void Frontend::CompileWithProfile(const Unit& unit, const fs::path& profile) const {
  RunOrFail(
      CommandFor(unit, {"-flto=thin", "-fprofile-use=" + profile.native(), "-o", unit.File(".bc")}),
      "Compiling " + unit.source.file);
}

Words Frontend::ProfileLinkFlags() const {
  const Command ask = {.words = {clang_, "-print-resource-dir"}, .variables = {LibraryPath()}};
  const fs::path folder =
      llvm::StringRef(RunOrFail(ask, "Asking clang for its folder").out).trim().str();
  // Builds of LLVM name it in several ways.
  std::error_code error;
  for (const fs::path path : fs::recursive_directory_iterator(folder / "lib", error)) {
    const bool found = path.filename() == "libclang_rt.profile-x86_64.a" ||
                       (path.filename() == "libclang_rt.profile.a" &&
                        path.parent_path().filename().native().starts_with("x86_64"));
    if (found && fs::exists(ProfileTool())) return {"-Wl,-u,__llvm_profile_runtime", path};
  }
  Fail("To take a profile, this LLVM needs llvm-profdata and compiler-rt's profile library.");
}

}  // namespace elcano
