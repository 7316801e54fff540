// Trials go where they can change the ranking.
#ifndef ELCANO_SERVER_ALLOCATION_H_
#define ELCANO_SERVER_ALLOCATION_H_

#include <vector>

#include "server/context.h"

namespace elcano {

// Whether a candidate is worth another trial, after these, of which some may be running. The seed
// and the leader always are. Another is until it stops improving, or trails by much more than its
// knobs have moved its score.
bool DeservesTrial(const Context& context, const v1::Candidate& candidate, const Program& program,
                   const std::vector<v1::Trial>& trials);

}  // namespace elcano

#endif  // ELCANO_SERVER_ALLOCATION_H_
