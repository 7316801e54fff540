goal: >
  Write the inlining heuristic that makes C and C++ programs smallest under clang -Oz, on x86-64
  Linux, from the 38 features that LLVM gives its machine-learned inliner. The score is the percentage
  by which the linked program's loaded bytes (code, data, unwind and exception tables) shrink against
  stock LLVM 22. Each program has several source files, compiled apart without LTO. Speed does not
  count. The heuristic is judged on other programs, none of which should grow. Keep it short enough
  for a compiler engineer to review.

template: policy.cc
include: [../harness]
exclude: [baselines]
vars: {corpus: starter, llvm: "", link: "", check: "", files: ""}
knobs: runtime
context: [harness/plugin/features_policy.h]

setup: harness/setup.sh inline_size features_policy.h
fingerprint: harness/setup.sh fingerprint
build:
  command: harness/build.sh
  outputs: [policy.so]
run:
  command: exec "$ELCANO_CACHE/tools/harness" record "$ELCANO_CASE"
  outputs: ["*.trace"]
score: exec "$ELCANO_CACHE/tools/harness" score "$ELCANO_CASE"
verify:
  command: exec "$ELCANO_CACHE/tools/harness" verify
  timeout: 2h
# The harness itself stops a compile that takes ten times as long as stock.
limits: {timeout: 20m}

objectives:
  - maximize: size_reduction

export:
  files:
    - harness/plugin/features_plugin.cc
    - harness/plugin/features_advisor.h
    - harness/plugin/features_policy.h
    - harness/plugin/guarded_advisor.h
    - harness/plugin/plugin_api.h
  usage: |
    Build the plug-in, in that folder, with the llvm-config of the clang that will load it:
      c++ $(llvm-config --cxxflags) -std=c++20 -DNDEBUG -O2 -shared -fPIC policy.cc features_plugin.cc -o plugin.so
    Then compile with:
      clang -Oz -fpass-plugin=/path/to/plugin.so

# Sized for two cores. `time` only matters on a slow machine.
tuner: {trials: 6}
budget: {candidates: 6, time: 6m}
prompt: {tokens: 24000}
when:
  corpus=debian:
    tuner: {trials: 10}
    budget: {candidates: 30}

mutations:
  expressions:
    - (call.callee_users == 2)
    - call.callee_users
    - call.call_penalty
    - call.constant_args
    - call.constant_offset_ptr_args
    - call.sroa_savings
    - call.is_multiple_blocks
    - call.callee_basic_block_count
    - call.caller_basic_block_count
    - call.callsite_cost
    - call.is_callee_avail_external
