#include "tests/benchmarks/tuner/peer.h"

#include <iostream>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace elcano::tuner_benchmark {

Suggestion AskPeer(const tuner::Study& study) {
  constexpr const char* kKinds[] = {"int", "float", "log", "choice", "choice"};
  const auto knob = [&](std::string* out, const tuner::Dimension& dimension) {
    absl::StrAppendFormat(out, R"(["%s", %.17g, %.17g, %.17g])",
                          kKinds[static_cast<int>(dimension.kind)], dimension.low, dimension.high,
                          dimension.default_value);
  };
  const auto value = [](std::string* out, const tuner::Observation& trial) {
    *out += trial.value ? absl::StrFormat("%.17g", *trial.value) : "null";
  };
  std::cout << absl::StreamFormat(R"({"seed": %d, "space": [%s], "values": [%s], "pending": %d})",
                                  study.seed, absl::StrJoin(study.space, ", ", knob),
                                  absl::StrJoin(study.history, ", ", value), study.pending.size())
            << "\n"
            << std::flush;

  Suggestion suggestion = {.point = tuner::Point(study.space.size())};
  std::cin >> suggestion.cpu_seconds;
  for (double& x : *suggestion.point) std::cin >> x;
  QCHECK(std::cin) << "the peer did not answer";
  return suggestion;
}

}  // namespace elcano::tuner_benchmark
