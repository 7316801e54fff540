goal: >
  Write the inlining heuristic that makes C and C++ programs smallest under clang -Oz, on x86-64
  Linux. The score is the percentage by which the linked program's loaded bytes (code, data, unwind
  and exception tables) shrink against stock LLVM 22. Each program has several source files, compiled
  apart without LTO. Speed does not count. C programs have less to gain than C++, but matter as much:
  aim for at least 1% on each, and let no program grow. The heuristic is judged on other programs, so
  rely on the IR's structure and not on names. A compiler engineer must be able to review it: keep
  the block under 95 lines of 100 columns, comments included.

template: policy.cc
include: [../harness]
exclude: [baselines]
vars: {corpus: starter, llvm: "", link: "", check: "", files: ""}
knobs: runtime

setup: harness/setup.sh inline_size inline_policy.h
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
    - harness/plugin/inline_plugin.cc
    - harness/plugin/inline_policy.h
    - harness/plugin/guarded_advisor.h
    - harness/plugin/plugin_api.h
  usage: |
    Build the plug-in, in that folder, with the llvm-config of the clang that will load it:
      c++ $(llvm-config --cxxflags) -std=c++20 -DNDEBUG -O2 -shared -fPIC policy.cc inline_plugin.cc -o plugin.so
    Then compile with:
      clang -Oz -fpass-plugin=/path/to/plugin.so

# Sized for two cores. `time` only matters on a slow machine.
tuner: {trials: 6}
budget: {candidates: 6, time: 6m}
prompt: {tokens: 24000}
when:
  corpus=debian:
    tuner: {trials: 10}
    budget: {candidates: 60}

