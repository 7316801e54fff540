// Durations and sizes, as people type them.
#ifndef ELCANO_CLI_FOLDER_QUANTITIES_H_
#define ELCANO_CLI_FOLDER_QUANTITIES_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace elcano {

// `60` (seconds), `500ms`, `1.5h`, `1h30m`, `7d` or `10 min`, in any letter case. Never negative,
// and at most 100 years. Errors are InvalidArgument, and quote the text.
absl::StatusOr<absl::Duration> ParseDuration(std::string_view text);

// Bytes. `4G`, `4GiB` and `4 GB` are all 4 << 30. A number without a unit is bytes, but is refused
// from 1 to below 1 MiB, where another unit is more likely meant.
absl::StatusOr<int64_t> ParseSize(std::string_view text);

}  // namespace elcano

#endif  // ELCANO_CLI_FOLDER_QUANTITIES_H_
