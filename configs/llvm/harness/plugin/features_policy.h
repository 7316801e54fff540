// What an inlining policy on MLGO's features defines, and what it sees.
#ifndef PLUGIN_FEATURES_POLICY_H_
#define PLUGIN_FEATURES_POLICY_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

// The 38 features that LLVM's MLInlineAdvisor gives to a model, under LLVM's names. Costs are in
// the inliner's units: an instruction is 5, and a call 25 more. The first 25 come from a walk over
// the callee, as it would simplify with this call's arguments.
#define CALL_FEATURES(X)                                                                           \
  X(sroa_savings)            /* Cost of accesses through stack arguments, which would vanish */    \
  X(sroa_losses)             /* Such savings that were lost, as the pointer escapes */             \
  X(load_elimination)        /* 1 if something in the callee may clobber memory */                 \
  X(call_penalty)            /* 25 for each call that the callee makes */                          \
  X(call_argument_setup)     /* 5 for each argument of a few intrinsic-like calls */               \
  X(load_relative_intrinsic) /* 15 for each llvm.load.relative */                                  \
  X(lowered_call_arg_setup)  /* 5 for each argument of the callee's calls */                       \
  X(indirect_call_penalty)   /* For indirect calls */                                              \
  X(jump_table_penalty)      /* For switches that become tables */                                 \
  X(case_cluster_penalty)    /* For switches of up to three clusters of cases */                   \
  X(switch_default_dest_penalty)      /* For their default cases */                                \
  X(switch_penalty)                   /* For other switches */                                     \
  X(unsimplified_common_instructions) /* 5 for each instruction that stays */                      \
  X(num_loops)                        /* 25 for each of the callee's live loops */                 \
  X(dead_blocks)                      /* The callee's blocks that would go */                      \
  X(simplified_instructions)          /* Its instructions that would go, or are free */            \
  X(constant_args)                    /* Arguments that are constants */                           \
  X(constant_offset_ptr_args)         /* Pointer arguments at a known offset from a base */        \
  X(callsite_cost)                    /* Minus the cost of this call and its arguments */          \
  X(cold_cc_penalty)                  /* 1 if the callee has the cold calling convention */        \
  X(last_call_to_static_bonus)        /* 1 for the only call to a local function */                \
  X(is_multiple_blocks)               /* 1 if the callee would still branch */                     \
  X(nested_inlines)                   /* Indirect calls that would become inlinable */             \
  X(nested_inline_cost_estimate)      /* Their cost */                                             \
  X(threshold)                        /* The walk's own threshold, with its bonuses */             \
  X(callee_basic_block_count)                                                                      \
  X(callsite_height) /* The caller's height above the call graph's leaves */                       \
  X(node_count)      /* Functions that the module now defines */                                   \
  X(nr_ctant_params) /* Arguments that are constants */                                            \
  X(cost_estimate)   /* Stock's net cost. last_call_to_static_bonus lowers it by 15000 */          \
  X(edge_count)      /* Calls between the module's functions */                                    \
  X(caller_users)    /* As callee_users */                                                         \
  X(caller_conditionally_executed_blocks)                                                          \
  X(caller_basic_block_count)                                                                      \
  X(callee_conditionally_executed_blocks)                                                          \
  X(callee_users) /* Uses in this module, plus 1 unless it is local: inline functions get the 1 */ \
  X(is_callee_avail_external) /* 1 if the body is only a copy, which is never emitted */           \
  X(is_caller_avail_external)

struct CallFeatures {
#define DECLARE_FEATURE(name) int64_t name = 0;
  CALL_FEATURES(DECLARE_FEATURE)
#undef DECLARE_FEATURE
};

// Whether to inline a direct call that may legally be inlined and need not be.
extern "C" bool ShouldInlineCall(const CallFeatures& call);

#endif  // PLUGIN_FEATURES_POLICY_H_
