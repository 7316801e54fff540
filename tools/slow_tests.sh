#!/usr/bin/env bash
# The suites that are too slow for every change: all tests under ASan with UBSan, then under TSan.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

for sanitizer in asan tsan; do
  ./bazelw test --config="$sanitizer" --build_tests_only --keep_going //...
done
