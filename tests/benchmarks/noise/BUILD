cc_library(
    name = "simulation",
    srcs = ["simulation.cc"],
    hdrs = ["simulation.h"],
    deps = [
        "//base:random",
        "//base:status_macros",
        "//server:scores",
        "//tests/benchmarks:offline",
        "//workers:heats",
    ],
)

cc_binary(
    name = "noise",
    srcs = ["main.cc"],
    deps = [
        ":simulation",
        "@conda//:absl",
    ],
)

cc_test(
    name = "simulation_test",
    size = "medium",
    srcs = ["simulation_test.cc"],
    deps = [
        ":simulation",
        "//base:testing",
    ],
)
