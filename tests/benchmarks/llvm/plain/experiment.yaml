goal: The search of configs/llvm/inline_size, done the plain way.
template: policy.cc
include: [../harness]
vars: {corpus: starter, link: "", check: "", files: ""}
knobs: runtime

setup: ./step.sh setup
fingerprint: harness/setup.sh fingerprint
build: ./step.sh build
run: ./step.sh run "$ELCANO_CASE"
limits: {timeout: 10m}
objectives:
  - maximize: size_reduction

# Ten full trials for each candidate.
tuner: {trials: 10}
search: {without: [warm_start, allocation, racing]}
