// A candidate's trials, and its ancestors', as the tuner sees them.
#ifndef ELCANO_SERVER_STUDY_H_
#define ELCANO_SERVER_STUDY_H_

#include <vector>

#include "elcano/v1/client_service.pb.h"
#include "server/context.h"
#include "tuner/tuner.h"

namespace elcano {

// Its space, history and pending trials. Those that fell short of a bound lie below every score,
// the nearest first.
tuner::Study StudyOf(const v1::Objective& objective, const Program& program,
                     const std::vector<v1::Trial>& trials);

// For a study's `ancestors`. Knobs are matched by name, and one that an ancestor lacks is at its
// default. A candidate with no parent learns from the leader.
std::vector<std::vector<tuner::Observation>> AncestorsOf(const Context& context,
                                                         const v1::Candidate& candidate,
                                                         const Program& program);

// Empty unless the candidate has a score.
std::vector<v1::KnobReport> ReportKnobs(const v1::Objective& objective, const Program& program,
                                        const v1::Candidate& candidate,
                                        const std::vector<v1::Trial>& trials);

}  // namespace elcano

#endif  // ELCANO_SERVER_STUDY_H_
