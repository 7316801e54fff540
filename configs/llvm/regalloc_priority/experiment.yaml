goal: >
  Write the priority by which LLVM's greedy register allocator takes live ranges from its queue, so
  that C and C++ programs run fastest under clang -O3, on x86-64 Linux. The score is the percentage by
  which a run gets cheaper against stock LLVM 22: in executed instructions, which are a proxy for time,
  or in measured time. The heuristic is judged on other programs, where fine detail will not carry
  over. Keep it short enough for a compiler engineer to review.

template: policy.cc
include: [../harness]
exclude: [baselines]
vars: {corpus: starter, llvm: "", link: "", check: "", files: "", measure: instructions}
knobs: runtime
context: [harness/plugin/priority_policy.h]

setup: harness/setup.sh priority priority_policy.h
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
  - maximize: proxy_instruction_reduction

export:
  files:
    - harness/plugin/priority_plugin.cc
    - harness/plugin/priority_channel.h
    - harness/plugin/priority_policy.h
    - harness/plugin/plugin_api.h
  usage: |
    Build the plug-in, in that folder, with the llvm-config of the clang that will load it:
      c++ $(llvm-config --cxxflags) -std=c++20 -DNDEBUG -O2 -shared -fPIC policy.cc priority_plugin.cc -o plugin.so
    Then compile with:
      clang -O3 -fpass-plugin=/path/to/plugin.so

# Sized for two cores. `time` only matters on a slow machine.
tuner: {trials: 4}
budget: {candidates: 6, time: 6m}
prompt: {tokens: 24000}
when:
  corpus=debian:
    tuner: {trials: 6}
    budget: {candidates: 30}
  measure=time:
    objectives: [{maximize: time_reduction, noisy: true}]
    knobs: literal
    noise: {ranking_runs: 200, final_runs: 200}

mutations:
  expressions:
    - size
    - weight
    - std::log2(1 + size)
    - (range.stage == kAssign)
    - (range.stage == kSplit2)
    - (range.stage == kSpill)
