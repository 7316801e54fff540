// SEARCH/REPLACE edits.
#ifndef ELCANO_SERVER_PROGRAM_PATCH_H_
#define ELCANO_SERVER_PROGRAM_PATCH_H_

#include <span>

#include "absl/status/statusor.h"
#include "server/program/program.h"
#include "server/program/reply.h"

namespace elcano {

// Applies each edit to the result of those before it.
absl::StatusOr<Blocks> ApplyEdits(const Program& parent, std::span<const Edit> edits);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_PATCH_H_
