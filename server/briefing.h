// Gathers from an experiment's history what a proposer may know. Only the SEARCH stage is read, so
// nothing from validation or test cases can reach a prompt.
#ifndef ELCANO_SERVER_BRIEFING_H_
#define ELCANO_SERVER_BRIEFING_H_

#include "absl/status/statusor.h"
#include "server/context.h"
#include "server/search/prompt.h"

namespace elcano {

// A scored candidate, with its best trial's values as its knobs' defaults.
absl::StatusOr<Program> TunedProgram(const Context& context, const v1::Candidate& candidate);

absl::StatusOr<Briefing> Brief(const Context& context, const Selection& selection);

}  // namespace elcano

#endif  // ELCANO_SERVER_BRIEFING_H_
