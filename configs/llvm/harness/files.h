// Whole files, for the harness's tool and its plug-in. Any fault ends the process with a message.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_FILES_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_FILES_H_

#include <cstdlib>
#include <string>
#include <utility>

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace elcano {

// LLVM's fatal errors would ask the user to report a bug in clang.
[[noreturn]] inline void Fail(const llvm::Twine& message) {
  llvm::errs() << message + "\n";
  std::_Exit(EXIT_FAILURE);
}

inline std::string Read(const std::string& path) {
  const auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) Fail("Cannot read " + path + ": " + file.getError().message());
  return (*file)->getBuffer().str();
}

// Others see the whole file or none.
inline void Write(const std::string& path, llvm::StringRef content) {
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << content;
    return llvm::Error::success();
  });
  if (error) Fail(llvm::toString(std::move(error)));
}

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_FILES_H_
