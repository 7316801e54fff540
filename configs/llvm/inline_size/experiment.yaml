goal: >
  Write the inlining heuristic that makes C and C++ programs smallest under clang -Oz, on x86-64
  Linux. The score is the percentage by which the linked program's loaded bytes (code, data, unwind
  and exception tables) shrink against stock LLVM 22. Each program has several source files, compiled
  apart without LTO. Speed does not count. C programs have less to gain than C++, but matter as much:
  aim for at least 1% on each, and let no program grow. The heuristic is judged on other programs, so
  rely on the IR's structure and not on names. A compiler engineer must be able to review it: keep
  the block under 95 lines of 100 columns, comments included.

  Rules that fit a few functions of a small program do not carry over; those that hold for the large
  programs do. Some facts that may help. A use that lies in an available_externally caller, or in a
  discardable caller that nothing uses any more, is never emitted. A use in a small wrapper becomes as
  many as the wrapper has. The inliner does not come back to a call that it has kept. A call to a
  function that only a shared library defines costs about 120 bytes once in each program, for its
  symbol, relocation and stub. A function that has landing pads also has an exception table, and a
  call that is inlined at an invoke turns each of its own calls that may throw into an entry there.
  A function that is only made of another call, in tail position, has almost no frame to unwind.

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
    budget: {candidates: 60}

