// The `score` step: prices the decisions on standard input. No candidate code is linked in, so a
// candidate cannot touch its own marks.
#include <cstdio>
#include <cstdlib>

#include "allocator.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const SpillCode code = Allocate(GenerateProgram(argv[1]), [](const std::vector<Value>& values) {
    const auto victim = static_cast<size_t>(std::getchar() - '0');
    if (victim < values.size()) return victim;
    std::fputs("a decision is missing, or names no register\n", stderr);
    std::exit(1);
  });
  std::printf(R"({"spill_cycles": %d, "feedback": "%d stores, %d loads, %d constants remade"})",
              4 * code.stores + 3 * code.loads + code.remakes, code.stores, code.loads,
              code.remakes);
}
