cc_library(
    name = "offline",
    srcs = ["offline.cc"],
    hdrs = ["offline.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//base:status_macros",
        "//server:coordinator",
        "//storage:store",
        "//tuner",
    ],
)
