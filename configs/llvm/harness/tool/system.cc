#include "system.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace elcano {
namespace {

constexpr int kSignalled = 128;
constexpr size_t kShownBytes = 2000;

std::vector<char*> Pointers(const Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  llvm::transform(words, pointers.begin(),
                  [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

Words EnvironmentOf(const Command& command) {
  Words variables = command.variables;
  for (char** entry = environ; !command.bare && *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "=") + 1);
    const auto replaces = [&](const std::string& own) { return own.starts_with(name); };
    if (llvm::none_of(command.variables, replaces)) variables.emplace_back(*entry);
  }
  return variables;
}

std::string Drain(int file) {
  std::string content(lseek(file, 0, SEEK_END), '\0');
  if (pread(file, content.data(), content.size(), 0) < 0) Fail("Cannot read a command's output.");
  close(file);
  return content;
}

double Seconds(const timeval& time) { return time.tv_sec + time.tv_usec / 1e6; }

}  // namespace

Words operator+(Words left, const Words& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::string Variable(const char* name) { return llvm::StringRef(std::getenv(name)).str(); }

fs::path Cache() { return Variable("ELCANO_CACHE"); }

std::optional<std::string> ReadIfThere(const fs::path& path) {
  const auto file = llvm::MemoryBuffer::getFile(path.native());
  if (!file) return std::nullopt;
  return (*file)->getBuffer().str();
}

void WriteScript(const fs::path& path, llvm::StringRef commands) {
  Write(path, "#!/bin/sh\n" + commands.str() + "\n");
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add);
}

std::string Digest(std::initializer_list<llvm::StringRef> parts) {
  llvm::BLAKE3 hash;
  for (const llvm::StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true);
}

std::string Quoted(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    line += line.empty() ? "'" : " '";
    for (const char c : word) line += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    line += "'";
  }
  return line;
}

Exit Run(const Command& command) {
  const Words variables = EnvironmentOf(command);
  const std::vector<char*> argv = Pointers(command.words);
  const std::vector<char*> envp = Pointers(variables);
  const int out = memfd_create("out", MFD_CLOEXEC);
  const int err = memfd_create("err", MFD_CLOEXEC);
  const pid_t child = out < 0 || err < 0 ? -1 : fork();
  if (child < 0) Fail("Cannot start " + command.words[0] + ": " + std::strerror(errno));
  if (child == 0) {
    const rlim_t seconds = command.cpu_limit;
    const rlimit limit = {seconds, seconds + 1};
    if (seconds > 0) setrlimit(RLIMIT_CPU, &limit);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (chdir(command.folder.c_str()) == 0) execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  int status = 0;
  rusage usage = {};
  wait4(child, &status, 0, &usage);
  return {.status = WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status),
          .out = Drain(out),
          .err = Drain(err),
          .cpu_seconds = Seconds(usage.ru_utime) + Seconds(usage.ru_stime)};
}

Exit RunOrFail(const Command& command, const llvm::Twine& what) {
  Exit exit = Run(command);
  if (exit.ok()) return exit;
  llvm::errs() << llvm::StringRef(exit.out).take_back(kShownBytes)
               << llvm::StringRef(exit.err).take_front(kShownBytes);
  if (command.cpu_limit > 0 && exit.cpu_seconds + 1 > command.cpu_limit) {
    Fail(what + " took over " + llvm::Twine(command.cpu_limit) +
         " CPU seconds, which is more than ten times as long as a stock build.");
  }
  llvm::errs() << what + " failed, with status " + llvm::Twine(exit.status) + ".\n";
  std::_Exit(exit.status);
}

}  // namespace elcano
