exports_files([
    "conda.BUILD",
    "conda_env.sh",
    "prebuilt_abi.h",
])

cc_library(
    name = "tsan_shim",
    srcs = ["tsan_shim.cc"],
    linkopts = ["-ldl"],
    tags = ["manual"],
    visibility = ["//visibility:public"],
    deps = ["@conda//:absl"],
    alwayslink = True,
)
