// One use of a knob in source: reading it, and writing what stands in its place.
#ifndef ELCANO_SERVER_PROGRAM_KNOB_CALL_H_
#define ELCANO_SERVER_PROGRAM_KNOB_CALL_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/program/knob.h"
#include "server/program/lexer.h"
#include "server/program/syntax.h"

namespace elcano {

// Uses of one knob may be spelled differently, as `true` in C++ and `True` in Python.
struct KnobCall {
  bool is_number() const { return knob.literals.empty(); }

  Knob knob;
  // Views into the source. The first argument is the name.
  std::string_view text;
  std::vector<std::string_view> arguments;
  // What follows the digits of its numbers.
  std::string suffix;
};

// The kind that a kKnob token names, if it is one of the five.
std::optional<Knob::Kind> KindOfCall(std::string_view text);

// Reads a kKnob token, and checks each argument on its own. Errors have no location.
absl::StatusOr<KnobCall> ParseKnobCall(const Token& token, const Syntax& syntax);

// Checks that the arguments fit together.
absl::Status CheckKnob(const KnobCall& call);

// Whether both have the same kind and range, or the same choices in any order.
bool SameValues(const Knob& a, const Knob& b);
bool SameDefault(const Knob& a, const Knob& b);

// The value of a kInt, kFloat or kLog as an argument of the call.
std::string SpellArgument(const KnobCall& call, double value);

// The value in place of the call. In C and C++, all values of a number have one type.
std::string SpellLiteral(const KnobCall& call, double value, const Syntax& syntax);

// The call that declares `call.knob`, on one line.
std::string SpellCall(const KnobCall& call);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_KNOB_CALL_H_
