goal: >
  Write the pipeline of LLVM passes that makes C and C++ programs smallest, in place of the one that
  clang -Oz runs, on x86-64 Linux. Choose which passes run, in what order, and how often. The score is
  the percentage by which the linked program's loaded bytes (code, data, unwind and exception tables)
  shrink against stock LLVM 22. Each program has several source files, compiled apart without LTO.
  Speed does not count, but compiling should take no more than twice as long as stock. The pipeline is
  judged on other programs, none of which should grow. A gain that comes from one program seldom
  carries over; one that shows in most does. Data counts too: in programs with many switches, such as
  scanners, the lookup tables that simplifycfg makes can be larger than the code that they replace.

template: pipeline.txt
include: [../harness]
vars: {corpus: starter, llvm: "", link: "", check: "", files: ""}
context: [harness/passes.txt]

setup: harness/setup.sh pipeline
fingerprint: harness/setup.sh fingerprint
build:
  command: >
    harness/plugin/flatten.sh pipeline.txt >pipeline.line &&
    "$ELCANO_CACHE/tools/harness" check-pipeline
  outputs: [pipeline.line]
# The candidate is text, so there is no code of its own to run.
run: ":"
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
    - harness/plugin/flatten.sh
    - harness/plugin/pipeline_plugin.cc
    - harness/plugin/replace_pipeline.h
    - harness/plugin/plugin_api.h
  usage: |
    pipeline.txt has a pass on each line. In that folder, this runs it on unoptimised bitcode:
      opt -passes="$(./flatten.sh pipeline.txt)" in.bc -o out.bc
    Or build a plug-in, with the llvm-config of the clang that will load it:
      c++ $(llvm-config --cxxflags) -std=c++20 -DNDEBUG -O2 -shared -fPIC -DPIPELINE="\"$(./flatten.sh pipeline.txt)\"" pipeline_plugin.cc -o plugin.so
    Then compile with:
      clang -Oz -fpass-plugin=/path/to/plugin.so

# Sized for two cores. `time` only matters on a slow machine.
tuner: {trials: 4}
budget: {candidates: 10, time: 6m}
prompt: {tokens: 24000}
when:
  corpus=debian:
    tuner: {trials: 8}
    budget: {candidates: 30}
