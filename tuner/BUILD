# The parts share tuner.h's types, and are visible only to Suggest and the tests.
cc_library(
    name = "parts",
    srcs = [
        "acquisition.cc",
        "gaussian_process.cc",
        "likelihood.cc",
        "rprop.cc",
        "search.cc",
        "space.cc",
        "training_set.cc",
        "warp.cc",
    ],
    hdrs = [
        "acquisition.h",
        "gaussian_process.h",
        "kernel.h",
        "likelihood.h",
        "rprop.h",
        "search.h",
        "space.h",
        "training_set.h",
        "tuner.h",
        "warp.h",
    ],
    visibility = ["//tests/benchmarks:__subpackages__"],
    deps = [
        "//base:random",
        "@conda//:absl",
        "@conda//:eigen",
    ],
)

cc_library(
    name = "tuner",
    srcs = [
        "importance.cc",
        "tuner.cc",
    ],
    hdrs = [
        "importance.h",
        "tuner.h",
    ],
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":parts",
        "//base:random",
    ],
)

cc_test(
    name = "tuner_test",
    size = "medium",
    srcs = ["tuner_test.cc"],
    deps = [
        ":parts",
        ":tuner",
        "//base:random",
        "//base:testing",
        "@conda//:absl",
    ],
)
