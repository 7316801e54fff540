# shellcheck shell=sh
# A small program with templates, exceptions, register pressure and awkward callees.

describe() { compile -- "$RECIPE"/*.c "$RECIPE"/*.cc; }

workload() { "$PROGRAM"; }
