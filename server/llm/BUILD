USERS = [
    "//cli:__subpackages__",
    "//server:__subpackages__",
    "//tests:__subpackages__",
]

cc_library(
    name = "model",
    hdrs = ["model.h"],
    visibility = USERS,
    deps = ["@conda//:absl"],
)

cc_library(
    name = "keys",
    srcs = ["keys.cc"],
    hdrs = ["keys.h"],
    visibility = USERS,
    deps = ["@conda//:absl"],
)

cc_library(
    name = "http",
    srcs = ["http.cc"],
    hdrs = ["http.h"],
    deps = [
        "@conda//:absl",
        "@conda//:curl",
    ],
)

cc_library(
    name = "retry",
    srcs = ["retry.cc"],
    hdrs = ["retry.h"],
    deps = [
        ":model",
        "//base:cancellation",
        "//base:random",
        "@conda//:absl",
    ],
)

cc_library(
    name = "openai",
    srcs = ["openai.cc"],
    hdrs = ["openai.h"],
    deps = [
        ":http",
        ":keys",
        ":model",
        "//base:text",
        "@conda//:absl",
        "@conda//:json",
    ],
)

cc_library(
    name = "providers",
    srcs = ["providers.cc"],
    hdrs = ["providers.h"],
    visibility = USERS,
    deps = [
        ":http",
        ":keys",
        ":model",
        ":openai",
        ":retry",
        "//base:text",
        "@conda//:absl",
    ],
)

cc_library(
    name = "scripted_endpoint",
    testonly = True,
    srcs = ["scripted_endpoint.cc"],
    hdrs = ["scripted_endpoint.h"],
    visibility = USERS,
    deps = [
        "//base:files",
        "@conda//:absl",
        "@conda//:json",
    ],
)

cc_test(
    name = "llm_test",
    size = "small",
    srcs = ["llm_test.cc"],
    deps = [
        ":http",
        ":openai",
        ":providers",
        ":retry",
        ":scripted_endpoint",
        "//base:random",
        "//base:testing",
        "//base:text",
    ],
)
