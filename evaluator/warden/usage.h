// Finds a step's processes, and measures what they use.
#ifndef ELCANO_EVALUATOR_WARDEN_USAGE_H_
#define ELCANO_EVALUATOR_WARDEN_USAGE_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace elcano::warden {

struct Process {
  pid_t pid = 0;
  pid_t parent = 0;
  pid_t group = 0;
  // A thread that still runs, through which /proc shows the process's memory and descriptors.
  pid_t live_thread = 0;
  int64_t threads = 0;
  // With that of the children it has waited for.
  int64_t cpu_ms = 0;
  int64_t resident_bytes = 0;
};

// The descendants of this process. It adopts orphans, so none can leave the tree.
class ProcessTree {
 public:
  std::vector<Process> List();

  // Whether a process or thread is in the tree.
  static bool Contains(pid_t pid);

 private:
  // Processes outside the tree, which need not be read again. The inode of their folder in /proc
  // tells them from later ones with the same id.
  std::unordered_map<pid_t, ino_t> outsiders_;
};

// Resident memory, with each shared page divided among its users. Costly for large processes.
int64_t ProportionalBytes(const std::vector<Process>& processes);

// What the folders hold, plus the files without a name that the processes keep open. Nothing if the
// folders nest deeper than kMaxDepth.
std::optional<int64_t> DiskBytes(const std::vector<std::string>& folders,
                                 const std::vector<Process>& processes);

}  // namespace elcano::warden

#endif  // ELCANO_EVALUATOR_WARDEN_USAGE_H_
