// Before and after the search: measuring the baseline, and choosing the winner.
//
// These keep no state. Each looks at what is stored, starts the evaluations that it lacks, and is
// called again when one ends. So they resume for free, and a later run repeats no measurement.
#ifndef ELCANO_SERVER_FINALS_H_
#define ELCANO_SERVER_FINALS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "server/context.h"
#include "server/evaluations.h"

namespace elcano {

// The seed's first trial, once it has passed every case and `verify`, or has failed.
absl::StatusOr<std::optional<v1::Trial>> MeasureBaseline(Context& context,
                                                         Evaluations& evaluations);

// The winning trial, once it has run on the test cases.
//
// The leaders on the train cases are ranked by the validation cases. The first wins that is no
// worse than the baseline on either, runs as exported, and passes `verify`. If there is none, the
// baseline wins. With a noisy score, the leaders and their order are those of the tournament, which
// is over.
absl::StatusOr<std::optional<v1::Trial>> ChooseWinner(Context& context, Evaluations& evaluations);

// Puts the winner into the record, beside those that were passed over and any verdict.
void Crown(Context& context, const v1::Trial& winner);

// Has the tournament held again, and the winner's runs added to. For when `noise` changes.
void ReopenNoisyFinals(Context& context);

// Has the leaders run again where a limit stopped them in the finals. For when the limits change.
void ForgetLimitFailures(Context& context);

}  // namespace elcano

#endif  // ELCANO_SERVER_FINALS_H_
