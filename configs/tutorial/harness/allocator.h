// A toy register allocator, over generated straight-line programs.
#ifndef ELCANO_CONFIGS_TUTORIAL_HARNESS_ALLOCATOR_H_
#define ELCANO_CONFIGS_TUTORIAL_HARNESS_ALLOCATOR_H_

#include <algorithm>
#include <cstddef>
#include <vector>

#include "spill.h"

constexpr size_t kRegisters = 6;
constexpr int kConstants = 6;
constexpr int kInstructions = 2000;

// The value that each instruction touches. Values below kConstants are constants, and any other is
// defined by the first instruction that touches it.
inline std::vector<int> GenerateProgram(const char* name) {
  unsigned state = 1;
  while (*name != '\0') state = state * 31 + *name++;
  const auto below = [&](int limit) {
    state = state * 1664525 + 1013904223;
    return static_cast<int>(state >> 16) % limit;
  };
  std::vector<int> program;
  for (int newest = kConstants; program.size() < kInstructions;) {
    const int kind = below(10);
    const int recent = std::max(kConstants, newest - below(1 + below(14)));
    program.push_back(kind < 2 ? ++newest : kind < 4 ? below(kConstants) : recent);
  }
  return program;
}

struct SpillCode {
  int stores = 0;
  int loads = 0;
  int remakes = 0;
};

// `choose` takes the values in the registers, and returns the index of the one to spill.
template <typename Choose>
SpillCode Allocate(const std::vector<int>& program, Choose choose) {
  struct Life {
    std::vector<int> uses;
    size_t done = 0;
    bool in_memory = false;
  };
  std::vector<Life> lives(kConstants + kInstructions + 1);
  for (int time = 0; time < kInstructions; ++time) lives[program[time]].uses.push_back(time);

  SpillCode code;
  std::vector<int> registers;
  for (int time = 0; time < kInstructions; ++time) {
    const int id = program[time];
    if (std::find(registers.begin(), registers.end(), id) == registers.end()) {
      if (registers.size() == kRegisters) {
        std::vector<Value> values;
        for (const int held : registers) {
          const Life& life = lives[held];
          values.push_back({time - life.uses[life.done - 1], life.uses[life.done] - time,
                            static_cast<int>(life.uses.size() - life.done), life.in_memory,
                            held < kConstants});
        }
        const auto victim = registers.begin() + choose(values);
        if (*victim >= kConstants && !lives[*victim].in_memory) {
          lives[*victim].in_memory = true;
          ++code.stores;
        }
        registers.erase(victim);
      }
      code.remakes += id < kConstants;
      code.loads += lives[id].in_memory;
      registers.push_back(id);
    }
    if (++lives[id].done == lives[id].uses.size()) {
      registers.erase(std::find(registers.begin(), registers.end(), id));
    }
  }
  return code;
}

#endif  // ELCANO_CONFIGS_TUTORIAL_HARNESS_ALLOCATOR_H_
