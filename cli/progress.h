// Following an experiment as it runs.
#ifndef ELCANO_CLI_PROGRESS_H_
#define ELCANO_CLI_PROGRESS_H_

#include <stop_token>

#include "absl/status/statusor.h"
#include "cli/client.h"
#include "cli/output.h"

namespace elcano {

// Reports on the console until the experiment stops by itself or is cancelled, and returns it as it
// then is. It waits out a coordinator that restarts.
absl::StatusOr<v1::Experiment> Follow(Client& client, const v1::SubmitExperimentResponse& submitted,
                                      Console& console, const std::stop_token& stop);

}  // namespace elcano

#endif  // ELCANO_CLI_PROGRESS_H_
