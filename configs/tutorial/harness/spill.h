// What the heuristic sees. policy.cc describes the fields, since the model reads only that file.
#ifndef ELCANO_CONFIGS_TUTORIAL_HARNESS_SPILL_H_
#define ELCANO_CONFIGS_TUTORIAL_HARNESS_SPILL_H_

struct Value {
  int age;
  int next_use;
  int uses_left;
  bool in_memory;
  bool is_constant;
};

double SpillPriority(const Value& value);

#endif  // ELCANO_CONFIGS_TUTORIAL_HARNESS_SPILL_H_
