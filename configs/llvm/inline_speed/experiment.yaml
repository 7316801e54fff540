goal: >
  Write the inlining heuristic that makes C and C++ programs fastest under clang -O3 with ThinLTO and
  an instrumentation profile, on x86-64 Linux. The score is the percentage by which a run gets cheaper
  against stock LLVM 22: in executed instructions, which are a proxy for time, or in measured time.
  The profile may come from another input than the one that is measured. size_growth is the percentage by
  which the program's loaded bytes grow. The heuristic is judged on other programs, so rely on the
  profile and the IR's structure, and not on names. Keep it short enough for a compiler engineer to
  review.

template: policy.cc
include: [../harness]
exclude: [baselines]
vars: {corpus: starter, llvm: "", link: "", check: "", files: "", profile: "", measure: instructions}
knobs: runtime

setup: harness/setup.sh inline_speed inline_policy.h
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
constraints:
  - {metric: size_growth, at_most: 5}

export:
  files:
    - harness/plugin/inline_plugin.cc
    - harness/plugin/inline_policy.h
    - harness/plugin/guarded_advisor.h
    - harness/plugin/plugin_api.h
  usage: |
    Build the plug-in, in that folder, with the llvm-config of the clang that will load it:
      c++ $(llvm-config --cxxflags) -std=c++20 -DNDEBUG -O2 -shared -fPIC policy.cc inline_plugin.cc -o plugin.so
    It decides in the link, so it takes the place of -fpass-plugin there:
      clang -O3 -flto=thin -fprofile-use=PROFILE -c ...
      clang -O3 -flto=thin -fuse-ld=lld -Wl,--load-pass-plugin=/path/to/plugin.so ...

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
    - is_hot
    - is_last_use
    - runs / all_runs
    - std::log2(1 + frequency)
    - static_cast<int>(call.arg_size())
    - static_cast<int>(callee.size())
    - static_cast<int>(caller.size())
