load("@conda//:defs.bzl", "PREFIX")

cc_library(
    name = "simplify",
    srcs = [
        "constants.cc",
        "constants.h",
        "expressions.cc",
        "offers.cc",
        "offers.h",
        "simplification.cc",
        "simplifier.cc",
        "statements.cc",
    ],
    hdrs = [
        "simplification.h",
        "simplifier.h",
    ],
    visibility = ["//cli:__pkg__"],
    deps = [
        "//base:text",
        "//server/program",
        "//server/program:knob_call",
        "//server/program:lexer",
        "//server/search/mutations:outline",
        "@conda//:absl",
        "@conda//:re2",
    ],
)

cc_test(
    name = "simplify_test",
    size = "small",
    timeout = "moderate",
    srcs = ["simplify_test.cc"],
    env = {"COMPILER": PREFIX + "/bin/x86_64-conda-linux-gnu-gcc"},
    deps = [
        ":simplify",
        "//base:random",
        "//server/program:testing",
    ],
)
