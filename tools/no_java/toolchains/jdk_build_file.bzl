"""Loaded by Bazel itself; unused."""

JDK_BUILD_TEMPLATE = ""
