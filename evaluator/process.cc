#include "evaluator/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/status_macros.h"
#include "base/text.h"

extern "C" const char kWardenImage[];
extern "C" const size_t kWardenImageSize;

namespace elcano {
namespace {

// The child's descriptors are its socket, its output, its error, and the warden's executable.
constexpr int kChildDescriptors = 4;
constexpr char kWardenPath[] = "/proc/self/fd/3";

// Moves a descriptor out of the range that the child's are about to be copied into.
Descriptor Raised(int fd) {
  const Descriptor low(fd);
  return Descriptor(low.valid() ? fcntl(fd, F_DUPFD_CLOEXEC, kChildDescriptors) : -1);
}

absl::StatusOr<Descriptor> LoadWarden() {
  Descriptor file = Raised(memfd_create("step-warden", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.valid() ||
      std::cmp_not_equal(write(file.get(), kWardenImage, kWardenImageSize), kWardenImageSize) ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) != 0) {
    return absl::ErrnoToStatus(errno, "cannot load the program that watches steps");
  }
  return file;
}

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

absl::StatusOr<Channel> OpenChannel(bool two_way) {
  int ends[2];
  if ((two_way ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
               : pipe2(ends, O_CLOEXEC)) == 0) {
    Channel channel{Descriptor(ends[0]), Raised(ends[1])};
    if (channel.theirs.valid()) return channel;
  }
  return absl::ErrnoToStatus(errno, "cannot open a pipe to a step");
}

absl::StatusOr<pid_t> Spawn(const std::vector<std::string>& arguments,
                            const std::array<int, kChildDescriptors>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < kChildDescriptors; ++i) {
    posix_spawn_file_actions_adddup2(&actions, descriptors[i], i);
  }
  // In a session of its own it has no terminal, and Ctrl-C does not reach it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);

  // Until it execs, a child holds the files that other threads are writing, and those cannot be run
  // (ETXTBSY). Taking turns means that such children have let go before the next step starts.
  static std::mutex turn;
  const std::lock_guard lock(turn);
  pid_t pid;
  char* no_environment[] = {nullptr};
  const int error = posix_spawn(&pid, arguments[0].c_str(), &actions, &attributes,
                                warden::CStrings(arguments).data(), no_environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, absl::StrCat("cannot run ", arguments[0]));
  return pid;
}

// Reads until the warden has reported or is gone, and the pipes are empty. Returns whether it
// reported.
bool Collect(int control, int output, int error, int64_t output_limit, Outcome& outcome) {
  pollfd events[] = {{output, POLLIN}, {error, POLLIN}, {control, POLLIN}};
  std::optional<bool> reported;
  bool flooded = false;
  // A `setup` step may have handed the pipes to some daemon, so their end is not waited for.
  while (poll(events, std::size(events), reported ? 0 : -1) != 0) {
    for (pollfd& event : events) {
      if (std::exchange(event.revents, 0) == 0) continue;
      if (event.fd == control) {
        reported = recv(control, &outcome.report, sizeof outcome.report, MSG_WAITALL) ==
                   sizeof outcome.report;
        event.fd = -1;
        continue;
      }
      char buffer[1 << 16];
      const ssize_t count = TEMP_FAILURE_RETRY(read(event.fd, buffer, sizeof buffer));
      if (count > 0) outcome.log.append(buffer, count);
      if (count > 0 && event.fd == output) outcome.standard_output.append(buffer, count);
      flooded = std::cmp_greater(outcome.log.size(), output_limit);
      if (flooded) shutdown(control, SHUT_WR);
      if (count <= 0 || flooded) event.fd = -1;
    }
  }
  if (flooded) outcome.report.ending = warden::Ending::kStopped;
  return *reported;
}

}  // namespace

absl::StatusOr<Outcome> RunWarden(std::vector<std::string> wrapper, const warden::Order& order,
                                  int64_t output_limit, const std::stop_token& stop) {
  static const auto& image = *new absl::StatusOr<Descriptor>(LoadWarden());
  RETURN_IF_ERROR(image.status());
  ASSIGN_OR_RETURN(Channel control, OpenChannel(/*two_way=*/true));
  ASSIGN_OR_RETURN(Channel output, OpenChannel(/*two_way=*/false));
  ASSIGN_OR_RETURN(Channel error, OpenChannel(/*two_way=*/false));
  wrapper.emplace_back(kWardenPath);
  ASSIGN_OR_RETURN(const pid_t pid, Spawn(wrapper, {control.theirs.get(), output.theirs.get(),
                                                    error.theirs.get(), image->get()}));
  for (Channel* channel : {&control, &output, &error}) channel->theirs = Descriptor();

  const int socket = control.ours.get();
  const std::stop_callback on_stop(stop, [socket] { shutdown(socket, SHUT_WR); });
  const std::string message = warden::Encode(order);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) {
      shutdown(socket, SHUT_WR);
      break;
    }
    rest.remove_prefix(sent);
  }
  Outcome outcome;
  const bool reported = Collect(socket, output.ours.get(), error.ours.get(), output_limit, outcome);
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  if (stop.stop_requested()) return absl::CancelledError("the step was stopped");
  if (reported) return outcome;
  return absl::UnavailableError(outcome.log.empty()
                                    ? "the process that watched the step was killed"
                                    : Abridge(absl::StripAsciiWhitespace(outcome.log), 500));
}

}  // namespace elcano
