// A tuner in another process: see peer.py.
#ifndef ELCANO_TESTS_BENCHMARKS_TUNER_PEER_H_
#define ELCANO_TESTS_BENCHMARKS_TUNER_PEER_H_

#include "tests/benchmarks/tuner/contender.h"

namespace elcano::tuner_benchmark {

// Writes the study to standard output as a line of JSON, and reads a line from standard input: the
// CPU seconds, and then the point. Exits if that does not come.
Suggestion AskPeer(const tuner::Study& study);

}  // namespace elcano::tuner_benchmark

#endif  // ELCANO_TESTS_BENCHMARKS_TUNER_PEER_H_
