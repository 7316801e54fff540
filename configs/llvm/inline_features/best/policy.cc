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
  // Imported bodies mostly come from the C++ library's extern templates, such as std::string.
  // The flag lasts for the compiler process, which is one source file.
  static bool uses_cxx_library = false;
  if (call.is_callee_avail_external || call.is_caller_avail_external) uses_cxx_library = true;

  // Indirect calls get no penalty, and show up in call_argument_setup.
  const bool no_direct_calls = call.call_penalty == 0;
  const bool leaf = no_direct_calls && call.call_argument_setup == 0;

  // Stock's call penalty overstates the bytes of a call: leaves look too cheap, wrappers too dear.
  const double size = call.cost_estimate - 0.6 * call.call_penalty;

  // Each copy of a much-used callee must pay for itself, unless it frees a stack object.
  if (no_direct_calls && call.sroa_savings == 0 && call.callee_users > 6) return size < -9;

  // Stock takes all accesses to stack arguments as free. Many accesses suggest a large object,
  // which usually escapes elsewhere, so credit only the first few.
  const int64_t kept_accesses = std::max<int64_t>(0, call.sroa_savings - 11);
  const int64_t copy_cost = call.cost_estimate + kept_accesses;

  // The call itself shrinks.
  if (copy_cost <= 0) return true;

  // Anything dearer pays only if the callee is then dropped. An imported body is never emitted.
  if (call.is_callee_avail_external) return false;

  // A module of many functions with few calls each is mostly templates and inline functions,
  // whose callee_users is one more than their real uses.
  // Without the C++ library, it takes many more functions to believe that.
  const bool mostly_templates = call.node_count > (uses_cxx_library ? 60 : 420) &&
                                call.edge_count < 4 * call.node_count;
  const int64_t extra_copies = call.callee_users - (mostly_templates ? 2 : 1);

  // Dropping a template saves more if it takes many arguments, or if constants simplify the copy.
  // This is relative to a plain call with two arguments, which costs 40.
  const int64_t extra_saving =
      mostly_templates ? -call.callsite_cost - 40 + 5 * (call.constant_args + call.dead_blocks) : 0;

  // The body only moves. The limit bounds the loss if it is exported, or used in other files.
  // A small caller that is itself used is likely a template, whose copies the linker merges.
  if (extra_copies <= 0) {
    const bool template_caller = call.caller_users > 1 && call.caller_basic_block_count <= 17;
    const double credit = 2.0 * extra_saving;
    return size < (template_caller ? 174 : 146) + credit;
  }

  // In other modules the callee is often exported and stays, so risk only one small copy.
  // Inlining a leaf also saves spills.
  if (!mostly_templates) return extra_copies == 1 && size + kept_accesses < (leaf ? 25 : 9);

  // Dropping the function must pay for the extra copies. The removed call saves less than stock
  // credits it with.
  const double credit = 1.0 * extra_saving;
  if (no_direct_calls) return (copy_cost + 10) * extra_copies <= 62 + credit;

  // A callee that calls also has a frame to save. Its first call only replaces the removed one,
  // so only further calls are discounted.
  return (copy_cost - 0.265 * (call.call_penalty - 25)) * extra_copies <= 50 + credit;
  // EVOLVE-BLOCK-END
}
