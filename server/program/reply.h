// Finds the edits and the code in a model's reply.
#ifndef ELCANO_SERVER_PROGRAM_REPLY_H_
#define ELCANO_SERVER_PROGRAM_REPLY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/program/lines.h"
#include "server/program/template.h"

namespace elcano {

// In both, `file` is the one that the reply last named, or null.
struct Edit {
  const Template::File* file = nullptr;
  Lines search;
  Lines replace;
};

struct Fence {
  const Template::File* file = nullptr;
  std::string_view label;
  Lines code;
};

struct ParsedReply {
  std::vector<Edit> edits;
  std::vector<Fence> fences;
};

// The reply without its reasoning, with LF line ends.
absl::StatusOr<std::string> FinalAnswer(std::string_view reply);

// The result has views into `answer`. Code with markers and no fence counts as fenced.
absl::StatusOr<ParsedReply> ParseReply(std::string_view answer, const Template& frame);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_REPLY_H_
