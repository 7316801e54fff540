// Answers the greedy register allocator's questions on priority. LLVM's one supported way to ask
// code outside itself is a pair of files, BASE.out for the questions and BASE.in for the answers.
#ifndef PLUGIN_PRIORITY_CHANNEL_H_
#define PLUGIN_PRIORITY_CHANNEL_H_

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <utility>

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/FileSystem.h"
#include "priority_policy.h"

namespace plugin {

inline float ClampPriority(double priority) {
  constexpr double kHighest = 1U << 31;
  return priority > 0 ? std::min(priority, kHighest) : 0;  // NaN is not above 0.
}

// Holds for each module whose code is generated from now on.
inline void AskForPrioritiesAt(const std::string& base) {
  for (const auto& [name, value] :
       {std::pair<llvm::StringRef, llvm::StringRef>{"regalloc-enable-priority-advisor", "release"},
        {"regalloc-priority-interactive-channel-base", base}}) {
    llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
    if (option == nullptr || option->addOccurrence(0, name, value)) {
      llvm::report_fatal_error("this LLVM cannot set -" + name, /*gen_crash_diag=*/false);
    }
  }
}

// Makes the two files pipes, and answers on a thread of its own, for one module at a time.
class PriorityChannel {
 public:
  using Policy = std::function<float(const LiveRange&)>;

  explicit PriorityChannel(Policy policy) : policy_(std::move(policy)) {
    llvm::SmallString<128> folder;
    const bool failed = static_cast<bool>(llvm::sys::fs::createUniqueDirectory("priority", folder));
    folder_ = folder.str();
    if (failed || mkfifo(Path(".in").c_str(), 0600) != 0 ||
        mkfifo(Path(".out").c_str(), 0600) != 0) {
      llvm::report_fatal_error("cannot make pipes in $TMPDIR", /*gen_crash_diag=*/false);
    }
    AskForPrioritiesAt(Path(""));
    // Holding both ends keeps the pipes whole while LLVM reopens them for another module.
    answers_.open(Path(".in"), std::ios::in | std::ios::out);
    questions_.open(Path(".out"), std::ios::in | std::ios::out);
    thread_ = std::thread([this] { Answer(); });
  }

  // LLVM unloads the plug-in as it exits, which would crash a thread that was still in it.
  ~PriorityChannel() {
    std::ofstream(Path(".out")) << '\n' << kEnd << '\n';
    thread_.join();
    unlink(Path(".in").c_str());
    unlink(Path(".out").c_str());
    rmdir(folder_.c_str());
  }

 private:
  static constexpr char kEnd[] = "end";

  std::string Path(const char* suffix) const { return folder_ + "/channel" + suffix; }

  // Each question is a line of JSON, the features' bytes and a newline. Other lines name functions.
  void Answer() {
    for (std::string line; std::getline(questions_, line) && line != kEnd;) {
      if (!llvm::StringRef(line).starts_with(R"({"observation")")) continue;
      LiveRange range;
      questions_.read(reinterpret_cast<char*>(&range.size), sizeof range.size);
      questions_.read(reinterpret_cast<char*>(&range.stage), sizeof range.stage);
      questions_.read(reinterpret_cast<char*>(&range.weight), sizeof range.weight);
      const float priority = policy_(range);
      answers_.write(reinterpret_cast<const char*>(&priority), sizeof priority).flush();
    }
  }

  Policy policy_;
  std::string folder_;
  std::fstream answers_;
  std::fstream questions_;
  std::thread thread_;
};

}  // namespace plugin

#endif  // PLUGIN_PRIORITY_CHANNEL_H_
