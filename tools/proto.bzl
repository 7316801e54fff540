"""C++ for .proto files. Messages and services are separate targets, as gRPC's headers are costly."""

load("@conda//:defs.bzl", "PREFIX")

def _generate(name, src, imports, suffix, flags, **kwargs):
    stem = src.removesuffix(".proto") + suffix
    native.genrule(
        name = name + "_gen",
        srcs = [src] + imports,
        outs = [stem + ".h", stem + ".cc"],
        cmd = "$(execpath @conda//:bin/protoc) -Iproto -I%s/include %s $(location %s)" % (PREFIX, flags, src),
        tools = ["@conda//:bin/grpc_cpp_plugin", "@conda//:bin/protoc"],
    )
    native.cc_library(name = name, srcs = [stem + ".cc"], hdrs = [stem + ".h"], includes = ["."], tags = ["no-tidy"], **kwargs)

def cc_proto_messages(name, src, deps = [], **kwargs):
    """The messages of `src`. `deps` are the cc_proto_messages of its imports."""
    imports = [dep + "_sources" for dep in deps]
    native.filegroup(name = name + "_sources", srcs = [src] + imports)
    _generate(name, src, imports, ".pb", "--cpp_out=$(BINDIR)/proto", deps = deps + ["@conda//:protobuf"], **kwargs)

def cc_proto_service(name, src, messages, **kwargs):
    """The gRPC stubs of `src`. `messages` is its cc_proto_messages."""
    flags = "--grpc_out=$(BINDIR)/proto --plugin=protoc-gen-grpc=$(execpath @conda//:bin/grpc_cpp_plugin)"
    _generate(name, src, [messages + "_sources"], ".grpc.pb", flags, deps = [messages, "@conda//:grpc"], **kwargs)
