goal: >
  Write the inlining heuristic that makes C++ programs smallest under clang -Oz, on x86-64 Linux.
  The score is the percentage by which the linked program's loaded bytes (code, data, unwind and
  exception tables) shrink against stock LLVM 22. Each program has several source files, compiled
  apart without LTO and linked with --gc-sections, and makes heavy use of templates. Speed does not
  count. The heuristic is judged on other programs, so rely on the IR's structure and not on names.
  Keep it short enough for a compiler engineer to review.

template: policy.cc
include: [../harness]
knobs: runtime

setup: harness/setup.sh
build:
  command: harness/build.sh
  outputs: [policy.so]
run:
  command: harness/record.sh "$ELCANO_CASE"
  outputs: ["*.trace"]
score: harness/score.sh "$ELCANO_CASE"
# The largest program takes seconds, but a policy that inlines everything takes many times longer.
limits: {timeout: 120s}

cases:
  train: [json, toml, rapidjson]
  validation: [cli11, cereal]
  test: [fmt, doctest]
objectives:
  - maximize: size_reduction

# Sized for two cores. `time` only matters on a slow machine.
tuner: {trials: 6}
budget: {candidates: 6, time: 6m}

mutations:
  expressions:
    - is_local
    - is_shared
    - (uses == 1)
    - (uses == 2)
    - (is_shared && uses == 1)
    - constant_args
    - stack_args
    - callee_calls
    - (callee_calls == 0)
    - static_cast<int>(call.arg_size())
    - static_cast<int>(callee.size())
    - callee.hasPersonalityFn()
    - callee.doesNotThrow()
    - isa<InvokeInst>(call)
    - call.use_empty()
