load("@conda//:defs.bzl", "PREFIX")

cc_library(
    name = "outline",
    srcs = [
        "expression.cc",
        "outline.cc",
        "outline_c.cc",
        "outline_lines.cc",
        "outline_python.cc",
        "uses.cc",
    ],
    hdrs = [
        "expression.h",
        "outline.h",
        "uses.h",
    ],
    visibility = ["//server/search:__subpackages__"],
    deps = [
        "//server/program",
        "//server/program:knob_call",
        "//server/program:lexer",
        "@conda//:re2",
    ],
)

cc_library(
    name = "mutations",
    srcs = [
        "change.cc",
        "change.h",
        "mutations.cc",
        "statement_changes.cc",
        "term_change.cc",
        "token_changes.cc",
    ],
    hdrs = ["mutations.h"],
    visibility = [
        "//server:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        ":outline",
        "//base:random",
        "//server/program",
        "//server/program:knob_call",
        "//server/program:lexer",
        "@conda//:absl",
        "@conda//:re2",
    ],
)

cc_test(
    name = "mutations_test",
    size = "small",
    timeout = "moderate",
    srcs = ["mutations_test.cc"],
    env = {"COMPILER": PREFIX + "/bin/x86_64-conda-linux-gnu-gcc"},
    deps = [
        ":mutations",
        "//server/program:testing",
    ],
)
