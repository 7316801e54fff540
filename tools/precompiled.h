// ./bazelw precompiles this, and every source includes it first, which nearly halves a build. Code
// must not rely on it: clang-tidy runs without it. Where no compiled form fits the flags, as under
// a sanitizer, it is empty.
#ifdef ELCANO_PRECOMPILING

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>
#include <thread>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/time_util.h"

#ifdef ELCANO_TESTS
#include "gmock/gmock.h"
#endif

#endif
