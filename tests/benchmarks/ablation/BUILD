cc_library(
    name = "heuristic",
    srcs = [
        "compiler.cc",
        "heuristic.cc",
    ],
    hdrs = ["heuristic.h"],
    deps = ["@conda//:absl"],
)

cc_library(
    name = "tasks",
    srcs = [
        "allocation.cc",
        "caching.cc",
        "inlining.cc",
        "scheduling.cc",
    ],
    hdrs = ["task.h"],
    deps = [
        ":heuristic",
        "//base:random",
    ],
)

cc_library(
    name = "search",
    srcs = ["search.cc"],
    hdrs = ["search.h"],
    deps = [
        ":tasks",
        "//base:status_macros",
        "//tests/benchmarks:offline",
        "@conda//:absl",
        "@conda//:protobuf",
    ],
)

cc_library(
    name = "grid",
    srcs = ["grid.cc"],
    hdrs = ["grid.h"],
    deps = [
        ":search",
        ":tasks",
        "//base:statistics",
        "//base:status_macros",
        "@conda//:absl",
    ],
)

cc_binary(
    name = "ablation",
    srcs = ["main.cc"],
    # CLI11 takes long to optimise, and runs once.
    copts = ["-O0"],
    deps = [
        ":grid",
        "@conda//:cli11",
    ],
)

cc_test(
    name = "ablation_test",
    size = "small",
    srcs = ["ablation_test.cc"],
    deps = [
        ":grid",
        ":heuristic",
        "//base:testing",
    ],
)
