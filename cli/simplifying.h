// Makes a winner simpler, one kept change after another, while its scores hold.
#ifndef ELCANO_CLI_SIMPLIFYING_H_
#define ELCANO_CLI_SIMPLIFYING_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/client.h"
#include "cli/invocation.h"
#include "cli/output.h"
#include "elcano/v1/simplify.pb.h"

namespace elcano {

struct SimplifyTask {
  // Its seed is the baseline. No objective is noisy.
  v1::ExperimentSpec spec;
  // The files to simplify, which may have knobs, and those that go with them.
  v1::ExportCandidateResponse original;
  // What set-up must give, if that is known.
  std::optional<std::string> fingerprint;
  absl::Duration time = absl::InfiniteDuration();
};

// The client's coordinator has the spec's files, and a worker. Writes to --out after each kept
// change, and at the end, when it lists the files on the console.
absl::StatusOr<v1::SimplifyReport> RunSimplifier(const Invocation& invocation, Client& client,
                                                 const SimplifyTask& task, Console& console);

}  // namespace elcano

#endif  // ELCANO_CLI_SIMPLIFYING_H_
