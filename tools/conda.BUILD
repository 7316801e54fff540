load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load(":defs.bzl", "LIBRARIES", "PREFIX")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["bin/*"]))

[cc_library(
    name = name,
    linkopts = flags,
) for name, flags in LIBRARIES.items()]

BINUTILS = "ar cpp dwp gcc gcov ld llvm-cov nm objcopy objdump strip".split(" ")

cc_toolchain_config(
    name = "config",
    abi_libc_version = "2.28",
    abi_version = "local",
    compile_flags = [
        "-isystem" + PREFIX + "/include",
        "-isystem" + PREFIX + "/include/eigen3",
        # The prebuilt Abseil lacks its debug-only symbols. So assert and DCHECK are off: use CHECK.
        "-DNDEBUG",
        "-Wall",
        "-Wextra",
        "-Werror",
        # Designated initializers leave fields to their defaults on purpose.
        "-Wno-missing-field-initializers",
        "-fno-omit-frame-pointer",
    ],
    compiler = "gcc",
    cpu = "k8",
    cxx_builtin_include_directories = [PREFIX],
    cxx_flags = ["-std=c++20"],
    dbg_compile_flags = ["-g"],
    host_system_name = "local",
    link_flags = [
        "-L" + PREFIX + "/lib",
        "-Wl,-rpath," + PREFIX + "/lib",
        "-Wl,--as-needed",
        "-pthread",
    ],
    link_libs = [
        "-lstdc++",
        "-lm",
    ],
    opt_compile_flags = ["-O2"],
    target_libc = "glibc",
    target_system_name = "local",
    tool_paths = {tool: PREFIX + "/bin/x86_64-conda-linux-gnu-" + tool for tool in BINUTILS},
    toolchain_identifier = "conda-gcc",
)

filegroup(name = "empty")

cc_toolchain(
    name = "cc",
    all_files = ":empty",
    compiler_files = "@elcano//tools:prebuilt_abi.h",
    dwp_files = ":empty",
    linker_files = ":empty",
    objcopy_files = ":empty",
    strip_files = ":empty",
    supports_param_files = 1,
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    toolchain = ":cc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
