#include "server/rpc/state_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "google/protobuf/json/json.h"

namespace elcano {
namespace {

constexpr size_t kMaxConnectionBytes = 1 << 20;

fs::path LockFile(const StateFolder& folder) { return folder.path / "lock"; }

}  // namespace

absl::StatusOr<Descriptor> StateFolder::Lock() const {
  if (std::error_code error; !fs::exists(path, error)) {
    RETURN_IF_ERROR(MakeFolders(path));
    chmod(path.c_str(), 0700);
    RETURN_IF_ERROR(WriteFile(path / ".gitignore", "*\n"));
  }
  // A query, or a coordinator that was just killed, holds the lock for a moment.
  absl::StatusOr<Descriptor> lock = TryLock(LockFile(*this));
  for (int tries = 0; tries < 20 && absl::IsUnavailable(lock.status()); ++tries) {
    absl::SleepFor(absl::Milliseconds(50));
    lock = TryLock(LockFile(*this));
  }
  if (absl::IsUnavailable(lock.status())) {
    return absl::UnavailableError(absl::StrCat(
        "another coordinator is using the state folder ", path.native(),
        "; choose another with --state or, if that is `elcano serve`, use `elcano submit`"));
  }
  // Prompts hold the user's source. SQLite gives its other files the mode of this one.
  if (lock.ok()) Descriptor(open(database().c_str(), O_CREAT | O_RDONLY | O_CLOEXEC, 0600));
  return lock;
}

bool StateFolder::HasCoordinator() const {
  std::error_code error;
  return fs::exists(LockFile(*this), error) &&
         absl::IsUnavailable(TryLock(LockFile(*this)).status());
}

absl::StatusOr<v1::Connection> ReadConnection(const fs::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file, kMaxConnectionBytes));
  v1::Connection connection;
  const bool parsed = google::protobuf::json::JsonStringToMessage(NormalizeText(text), &connection,
                                                                  {.ignore_unknown_fields = true})
                          .ok();
  // The parser's own message could quote the token.
  if (!parsed || connection.address().empty() || connection.token().empty() ||
      !std::ranges::all_of(connection.token(), absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat(file.native(),
                     " is not a connection file; `elcano serve` writes client.json "
                     "and worker.json into its state folder"));
  }
  return connection;
}

absl::Status WriteConnection(const fs::path& file, const v1::Connection& connection) {
  std::string text;
  RETURN_IF_ERROR(
      google::protobuf::json::MessageToJsonString(connection, &text, {.add_whitespace = true}));
  return WriteFileAtomically(file, text, 0600);
}

}  // namespace elcano
