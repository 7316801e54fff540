// Blocks that a model wrote out in full.
#ifndef ELCANO_SERVER_PROGRAM_REWRITE_H_
#define ELCANO_SERVER_PROGRAM_REWRITE_H_

#include <span>

#include "absl/status/statusor.h"
#include "server/program/program.h"
#include "server/program/reply.h"

namespace elcano {

// The parent's blocks, with those of the files in `fences` replaced. Text around blocks is ignored.
absl::StatusOr<Blocks> ApplyRewrite(const Program& parent, std::span<const Fence> fences);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_REWRITE_H_
