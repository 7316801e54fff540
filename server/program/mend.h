#ifndef ELCANO_SERVER_PROGRAM_MEND_H_
#define ELCANO_SERVER_PROGRAM_MEND_H_

#include "server/program/program.h"

namespace elcano {

// Corrects the knobs of an edit of `parent` where the intent is plain, and leaves other faults for
// Program::Parse to report.
Blocks MendKnobs(const Program& parent, const Blocks& blocks);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_MEND_H_
