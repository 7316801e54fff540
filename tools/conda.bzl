"""Presents the environment that ./bazelw installs as a C++ toolchain, libraries and tools."""

_TOOLS = ["bwrap", "grpc_cpp_plugin", "protoc"]

def _link_flags(ctx, prefix, modules):
    result = ctx.execute(
        [prefix + "/bin/pkg-config", "--libs-only-l"] + modules,
        environment = {"PKG_CONFIG_LIBDIR": prefix + "/lib/pkgconfig", "PKG_CONFIG_PATH": ""},
    )
    if result.return_code:
        fail("pkg-config %s: %s" % (modules, result.stderr))
    return [flag for flag in result.stdout.strip().split(" ") if flag]

def _conda_repository_impl(ctx):
    prefix = ctx.getenv("ELCANO_TOOLCHAIN") or fail("Run Bazel through ./bazelw")
    libraries = dict(ctx.attr.linkopts)
    for name, modules in ctx.attr.modules.items():
        libraries[name] = _link_flags(ctx, prefix, modules)
    for tool in _TOOLS:
        ctx.symlink("%s/bin/%s" % (prefix, tool), "bin/" + tool)
    ctx.file("defs.bzl", "PREFIX = %r\nLIBRARIES = %r\n" % (prefix, libraries))
    ctx.symlink(Label("//tools:conda.BUILD"), "BUILD")

conda_repository = repository_rule(
    implementation = _conda_repository_impl,
    attrs = {"linkopts": attr.string_list_dict(), "modules": attr.string_list_dict()},
)
