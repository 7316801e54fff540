cc_library(
    name = "problems",
    srcs = [
        "inlining.cc",
        "inlining.inc",
        "landscape.cc",
        "problems.cc",
        "shapes.cc",
    ],
    hdrs = [
        "inlining.h",
        "landscape.h",
        "problems.h",
        "shapes.h",
    ],
    deps = [
        "//base:random",
        "//tuner:parts",
    ],
)

cc_library(
    name = "studies",
    srcs = [
        "contender.cc",
        "regrets.cc",
    ],
    hdrs = [
        "contender.h",
        "regrets.h",
    ],
    deps = [
        ":problems",
        "//base:files",
        "//base:status_macros",
        "//tuner",
        "@conda//:absl",
    ],
)

cc_binary(
    name = "measure_peer",
    srcs = [
        "measure_peer.cc",
        "peer.cc",
        "peer.h",
    ],
    deps = [
        ":studies",
        "@conda//:absl",
    ],
)

cc_library(
    name = "reports",
    srcs = [
        "comparison.cc",
        "inheritance.cc",
    ],
    hdrs = [
        "comparison.h",
        "inheritance.h",
    ],
    deps = [
        ":studies",
        "//base:statistics",
        "@conda//:absl",
    ],
)

cc_binary(
    name = "tuner",
    srcs = ["main.cc"],
    deps = [
        ":reports",
        "//base:statistics",
        "@conda//:absl",
    ],
)

cc_test(
    name = "problems_test",
    size = "small",
    srcs = ["problems_test.cc"],
    data = ["regrets/vizier.csv"],
    deps = [
        ":problems",
        ":studies",
        "//base:testing",
    ],
)
