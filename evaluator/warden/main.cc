// The warden: see protocol.h.
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "evaluator/warden/broker.h"
#include "evaluator/warden/launch.h"
#include "evaluator/warden/protocol.h"
#include "evaluator/warden/system.h"
#include "evaluator/warden/usage.h"

namespace elcano::warden {
namespace {

int64_t NowMs() {
  using std::chrono::milliseconds, std::chrono::steady_clock;
  return duration_cast<milliseconds>(steady_clock::now().time_since_epoch()).count();
}

// Spaces a check out, so that it takes about 2% of a core however costly it is.
class Pace {
 public:
  explicit Pace(int64_t longest_ms) : longest_ms_(longest_ms) {}

  int64_t due_ms() const { return due_ms_; }

  std::optional<Ending> RunIfDue(auto check) {
    const int64_t start = NowMs();
    if (start < due_ms_) return std::nullopt;
    const std::optional<Ending> ending = check();
    due_ms_ = NowMs() + std::clamp((NowMs() - start) * 50, kShortestMs, longest_ms_);
    return ending;
  }

 private:
  static constexpr int64_t kShortestMs = 50;

  int64_t longest_ms_;
  int64_t due_ms_ = NowMs() + kShortestMs;
};

class Warden {
 public:
  // `control` is the evaluator's socket, and `exits` is readable once a child has exited.
  Warden(const Order& order, int control, int exits)
      : order_(order),
        control_(control),
        exits_(exits),
        disk_before_(DiskBytes(order.measured, {}).value_or(0)),
        step_(Launch(order)) {}

  Report Run() {
    Ending ending = Watch();
    KillAll();
    // A step that is over before the first sample is held to its limits too.
    if (ending == Ending::kExited) ending = CheckTotals().value_or(ending);
    return {ending, wait_status_.value_or(0)};
  }

 private:
  Ending Watch() {
    const int64_t start = NowMs();
    Pace process_pace(250);
    Pace disk_pace(2000);
    pollfd events[] = {{control_, POLLIN}, {exits_, POLLIN}, {step_.listener, POLLIN}};
    while (true) {
      const int64_t left = order_.limits.wall_ms - (NowMs() - start);
      const int64_t pause = std::min(process_pace.due_ms(), disk_pace.due_ms()) - NowMs();
      poll(events, std::size(events),
           static_cast<int>(std::max<int64_t>(0, std::min(left, pause))));
      if (events[0].revents != 0) return Ending::kStopped;
      if (events[1].revents != 0) Reap();
      if (wait_status_) return Ending::kExited;
      if (left <= 0) return Ending::kWallTime;
      if (events[2].revents & POLLIN) AnswerCall(step_.listener, order_.writable, tree_);
      if (auto ending = process_pace.RunIfDue([&] { return CheckProcesses(); })) return *ending;
      if (auto ending = disk_pace.RunIfDue([&] { return CheckDisk(); })) return *ending;
    }
  }

  // Collects the children that have exited. Returns whether any other is left.
  bool Reap() {
    signalfd_siginfo signal;
    while (read(exits_, &signal, sizeof signal) > 0) continue;
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
      if (pid == step_.pid && !wait_status_) wait_status_ = status;
    }
    return pid == 0;
  }

  void KillAll() {
    while (Reap()) {
      for (const Process& process : tree_.List()) {
        // Killing the group also catches a child that is being forked right now.
        if (process.group > 1 && process.group != getpgrp()) kill(-process.group, SIGKILL);
        kill(process.pid, SIGKILL);
      }
      pollfd exit{exits_, POLLIN};
      poll(&exit, 1, 10);
    }
  }

  std::optional<Ending> CheckProcesses() {
    rusage reaped{};
    getrusage(RUSAGE_CHILDREN, &reaped);
    int64_t cpu_ms = (reaped.ru_utime.tv_sec + reaped.ru_stime.tv_sec) * 1000 +
                     (reaped.ru_utime.tv_usec + reaped.ru_stime.tv_usec) / 1000;
    int64_t tasks = 0;
    int64_t resident_bytes = 0;
    processes_ = wait_status_ ? std::vector<Process>() : tree_.List();
    for (const Process& process : processes_) {
      cpu_ms += process.cpu_ms;
      tasks += process.threads;
      resident_bytes += process.resident_bytes;
    }
    const int64_t memory = order_.limits.memory_bytes;
    if (tasks > kMaxTasks) return Ending::kTasks;
    if (cpu_ms > order_.limits.cpu_ms) return Ending::kCpuTime;
    if (reaped.ru_maxrss * 1024 > memory) return Ending::kMemory;
    // The plain sum is cheap, but counts shared pages many times. Even the proportional one counts
    // a parent twice in the moment that it spawns a child, so it must be over twice running.
    const bool was_over = over_memory_;
    over_memory_ = resident_bytes > memory && ProportionalBytes(processes_) > memory;
    if (over_memory_ && was_over) return Ending::kMemory;
    return std::nullopt;
  }

  std::optional<Ending> CheckDisk() const {
    const std::optional<int64_t> bytes = DiskBytes(order_.measured, processes_);
    if (!bytes) return Ending::kDepth;
    if (*bytes - disk_before_ > order_.limits.disk_bytes) return Ending::kDisk;
    return std::nullopt;
  }

  std::optional<Ending> CheckTotals() {
    if (const std::optional<Ending> ending = CheckProcesses()) return ending;
    return CheckDisk();
  }

  const Order& order_;
  const int control_;
  const int exits_;
  const int64_t disk_before_;
  const Launched step_;
  ProcessTree tree_;
  // As of the last check.
  std::vector<Process> processes_;
  bool over_memory_ = false;
  // Set once the step's first process has exited, which ends the step.
  std::optional<int> wait_status_;
};

void Receive(int socket, void* data, size_t size) {
  if (recv(socket, data, size, MSG_WAITALL) != static_cast<ssize_t>(size)) _exit(1);
}

int Main() {
  // Only SIGKILL may end the warden before the step, and the step may not inspect it.
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_SETMASK, &signals, nullptr);
  Must(prctl(PR_SET_CHILD_SUBREAPER, 1), "prctl");
  prctl(PR_SET_NAME, "step-warden");
  ForEachEntry("/proc/self/fd", [](int listing, const dirent& entry) {
    const int fd = static_cast<int>(strtol(entry.d_name, nullptr, 10));
    if (fd > STDERR_FILENO && fd != listing) close(fd);
  });
  Must(prctl(PR_SET_DUMPABLE, 0), "prctl");

  const int control = Must(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3), "fcntl");
  Must(dup2(File("/dev/null", O_RDONLY).get(), STDIN_FILENO), "/dev/null");
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  const int exits = Must(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd");

  OrderHeader header;
  Receive(control, &header, sizeof header);
  std::string body(header.body_bytes, '\0');
  Receive(control, body.data(), body.size());
  const Order order = Decode(header, body);
  const Report report = Warden(order, control, exits).Run();
  return send(control, &report, sizeof report, MSG_NOSIGNAL) < 0;
}

}  // namespace
}  // namespace elcano::warden

int main() { return elcano::warden::Main(); }
