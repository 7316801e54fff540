#include "server/knob_values.h"

#include <cmath>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace elcano {
namespace {

using google::protobuf::Value;

tuner::Dimension::Kind KindOf(const Knob& knob) {
  switch (knob.kind) {
    case Knob::Kind::kInt:
      return tuner::Dimension::Kind::kInt;
    case Knob::Kind::kLog:
      return tuner::Dimension::Kind::kLog;
    case Knob::Kind::kBool:
      return tuner::Dimension::Kind::kBool;
    case Knob::Kind::kChoice:
      return tuner::Dimension::Kind::kChoice;
    default:
      return tuner::Dimension::Kind::kFloat;
  }
}

Value ValueOf(const Knob& knob, double number) {
  Value value;
  const bool is_choice = knob.kind == Knob::Kind::kChoice;
  const std::string text = is_choice ? knob.literals.at(static_cast<size_t>(number)) : "";
  if (knob.kind == Knob::Kind::kBool) {
    value.set_bool_value(number != 0);
  } else if (!is_choice || (absl::SimpleAtod(text, &number) && std::isfinite(number))) {
    value.set_number_value(number);
  } else {
    const bool quoted = text.size() > 1 && text.front() == text.back() &&
                        (text.front() == '"' || text.front() == '\'');
    value.set_string_value(quoted ? text.substr(1, text.size() - 2) : text);
  }
  return value;
}

}  // namespace

std::vector<tuner::Dimension> SpaceOf(const std::vector<Knob>& knobs) {
  std::vector<tuner::Dimension> space;
  space.reserve(knobs.size());
  for (const Knob& knob : knobs) {
    space.push_back({KindOf(knob), knob.low, knob.high, knob.default_value});
  }
  return space;
}

NamedValues NameValues(const std::vector<Knob>& knobs, const KnobValues& values) {
  NamedValues named;
  for (size_t i = 0; i < knobs.size(); ++i) named[knobs[i].name] = ValueOf(knobs[i], values[i]);
  return named;
}

std::string FormatValue(const Value& value) {
  if (value.has_bool_value()) return value.bool_value() ? "true" : "false";
  if (value.has_number_value()) return absl::StrFormat("%.15g", value.number_value());
  return value.string_value();
}

std::string FormatValues(const NamedValues& values) {
  std::map<std::string, std::string> sorted;
  for (const auto& [name, value] : values) sorted[name] = FormatValue(value);
  return absl::StrJoin(sorted, ", ", absl::PairFormatter(" = "));
}

}  // namespace elcano
