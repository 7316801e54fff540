// The harness's tool. Elcano's steps call it, with $ELCANO_CACHE as set-up left it.

#include <exception>
#include <map>

#include "builder.h"
#include "compile_commands.h"
#include "llvm/Support/JSON.h"
#include "passes.h"
#include "prepare.h"
#include "trial.h"

namespace elcano {
namespace {

constexpr char kUsage[] =
    "usage: harness record CASE | score CASE | verify | check-pipeline\n"
    "       harness prepare STUDY CLANG DESCRIBED OUT\n"
    "       harness commands COMPILE_COMMANDS";

Program LoadCase(const std::string& name) { return Program::Load(Cache() / "programs" / name); }

Study ParseStudy(const std::string& name) {
  const std::map<std::string, Study> studies = {{"inline_size", Study::kInlineSize},
                                                {"inline_speed", Study::kInlineSpeed},
                                                {"priority", Study::kPriority},
                                                {"pipeline", Study::kPipeline}};
  if (!studies.contains(name)) Fail("There is no study " + name + ".");
  return studies.at(name);
}

void VerifyTrainCases() {
  using Splits = std::map<std::string, Words>;
  const Splits splits = llvm::cantFail(llvm::json::parse<Splits>(Read(Cache() / "cases.json")));
  for (const std::string& name : splits.at("train")) Verify(LoadCase(name));
}

// A fault that `build` finds goes back to the model for repair.
void CheckPipeline() {
  Write("empty.ll", "");
  RunOrFail({.words = {Clang(), "-cc1", "-Oz", "-emit-llvm-only", "-fpass-plugin=" + HostPlugin(),
                       "empty.ll"},
             .variables = HostVariables(Study::kPipeline, Mode::kReplay) +
                          Words{"HOST_PIPELINE=" + CheckedPipeline(Read(kPipelineFile))}},
            "Reading the pipeline");
}

// Shows what is made of each entry.
void PrintCommands(const fs::path& path) {
  for (const Source& source : ReadCompileCommands(fs::absolute(path), "")) {
    llvm::outs() << llvm::json::Value(llvm::json::Object{{"file", source.file},
                                                         {"language", source.language},
                                                         {"flags", source.flags},
                                                         {"skipped", source.skipped}})
                 << "\n";
  }
}

void Dispatch(const Words& words) {
  const auto is = [&](const char* command, size_t arguments) {
    return words.size() == arguments + 1 && words[0] == command;
  };
  if (is("record", 1)) return Record(LoadCase(words[1]));
  if (is("score", 1)) return Score(LoadCase(words[1]));
  if (is("verify", 0)) return VerifyTrainCases();
  if (is("check-pipeline", 0)) return CheckPipeline();
  if (is("prepare", 4)) return PrepareCorpus(ParseStudy(words[1]), words[2], words[3], words[4]);
  if (is("commands", 1)) return PrintCommands(words[1]);
  Fail(kUsage);
}

}  // namespace
}  // namespace elcano

int main(int argc, char** argv) {
  // std::filesystem throws, on any thread, and its messages name the file and the cause.
  std::set_terminate([] {
    try {
      throw;
    } catch (const std::exception& error) {
      elcano::Fail(error.what());
    }
  });
  elcano::Dispatch({argv + 1, argv + argc});
}
