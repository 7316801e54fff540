// Set-up's work on a corpus: all that no candidate can influence.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PREPARE_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PREPARE_H_

#include "program.h"

namespace elcano {

// `described` has a folder for each program, with compile_commands.json, the text files `split`,
// `link`, `check`, `profile` and `files`, any of which may be missing, and perhaps `recipe`.
// `frontend` is the clang that reads source.
//
// Fills `out` with programs/NAME for each case; cases.json; report.txt, which says what was left
// out; inputs.txt, which lists every file that the compiler read; and retry.sh, which tells whether
// those that it failed on compile by now.
void PrepareCorpus(Study study, const fs::path& frontend, const fs::path& described,
                   const fs::path& out);

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_TOOL_PREPARE_H_
