// An inlining policy for clang -Oz, on the features of LLVM's machine-learned inliner.
//
// The inliner works bottom-up, so a callee is already optimised, and it sees one source file at a
// time. It asks only about direct calls that may legally be inlined and need not be, again for the
// calls that inlining exposes. A limit on growth applies afterwards.
//
// A local function, an inline function or a template is dropped, with its unwind entry, once its
// last use is inlined. No feature tells the last two from an exported function, which always stays.

#include "features_policy.h"

bool ShouldInlineCall(const CallFeatures& call) {
  // EVOLVE-BLOCK-START
  return false;
  // EVOLVE-BLOCK-END
}
