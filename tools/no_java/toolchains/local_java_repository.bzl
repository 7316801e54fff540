"""Loaded by Bazel itself; unused."""

def local_java_repository(**_kwargs):
    pass
