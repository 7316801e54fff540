"""An aspect that runs clang-tidy on each C++ source, so that Bazel caches the verdicts."""

load("@conda//:defs.bzl", "PREFIX")

_FLAGS = [
    "-std=c++20",
    "-DNDEBUG",
    "--target=x86_64-conda-linux-gnu",
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=" + PREFIX + "/x86_64-conda-linux-gnu/sysroot",
    "-isystem" + PREFIX + "/include",
    "-isystem" + PREFIX + "/include/eigen3",
]

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or "no-tidy" in ctx.rule.attr.tags:
        return []
    context = target[CcInfo].compilation_context
    defines = context.defines.to_list() + context.local_defines.to_list()
    flags = _FLAGS + ["-D" + define for define in defines]
    flags += ["-iquote" + path for path in context.quote_includes.to_list()]
    flags += ["-isystem" + path for path in context.system_includes.to_list()]
    verdicts = []
    for src in getattr(ctx.rule.files, "srcs", []):
        if not src.is_source or src.extension != "cc":
            continue
        verdict = ctx.actions.declare_file("%s.%s.tidy" % (target.label.name, src.basename))
        ctx.actions.run_shell(
            inputs = depset([src, ctx.file._config], transitive = [context.headers]),
            outputs = [verdict],
            command = '"$@" && touch ' + verdict.path,
            arguments = [ctx.var["CLANG_TIDY"], "--quiet", "--config-file=" + ctx.file._config.path, src.path, "--"] + flags,
            mnemonic = "ClangTidy",
            progress_message = "Linting " + src.short_path,
        )
        verdicts.append(verdict)
    return [OutputGroupInfo(tidy = depset(verdicts))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {"_config": attr.label(default = "//:.clang-tidy", allow_single_file = True)},
)
