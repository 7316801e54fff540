// Numeric literals, as programming languages write them.
#ifndef ELCANO_SERVER_PROGRAM_NUMBER_H_
#define ELCANO_SERVER_PROGRAM_NUMBER_H_

#include <optional>
#include <string>
#include <string_view>

#include "server/program/syntax.h"

namespace elcano {

// Up to here, a double holds every integer.
inline constexpr double kMaxExactInteger = 0x1p53;

struct Number {
  // Wide enough to tell 2^53 from its successor.
  long double value = 0;
  // Whether it has a point or an exponent.
  bool is_real = false;
  // Such as `u`, `f`, `i64` or `ms`.
  std::string suffix;
};

// Takes a sign, any base, digit separators, an exponent and a suffix. The value is finite.
std::optional<Number> ParseNumber(std::string_view text, const Syntax& syntax);

// The shortest text that reads back as the value. It has a point, as YAML needs even in `1.0e-09`.
std::string SpellReal(double value);
std::string SpellReal(float value);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_NUMBER_H_
