// The `run` step: prints which register the candidate spills, each time that one must go.
#include <cstdio>

#include "allocator.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Allocate(GenerateProgram(argv[1]), [](const std::vector<Value>& values) {
    size_t victim = 0;
    for (size_t i = 1; i < values.size(); ++i) {
      if (SpillPriority(values[i]) > SpillPriority(values[victim])) victim = i;
    }
    std::printf("%zu", victim);
    return victim;
  });
}
