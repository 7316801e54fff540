package(default_visibility = ["//server:__pkg__"])

cc_library(
    name = "population",
    srcs = ["population.cc"],
    hdrs = ["population.h"],
    deps = ["//base:random"],
)

cc_library(
    name = "prompt",
    srcs = ["prompt.cc"],
    hdrs = ["prompt.h"],
    deps = [
        "//base:text",
        "//server/program:template",
    ],
)

cc_test(
    name = "search_test",
    size = "small",
    srcs = ["search_test.cc"],
    deps = [
        ":population",
        ":prompt",
        "//base:testing",
    ],
)
