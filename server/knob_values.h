// A program's knobs, as the tuner and as users see them.
#ifndef ELCANO_SERVER_KNOB_VALUES_H_
#define ELCANO_SERVER_KNOB_VALUES_H_

#include <string>
#include <vector>

#include "google/protobuf/map.h"
#include "google/protobuf/struct.pb.h"
#include "server/program/knob.h"
#include "tuner/tuner.h"

namespace elcano {

using NamedValues = google::protobuf::Map<std::string, google::protobuf::Value>;

std::vector<tuner::Dimension> SpaceOf(const std::vector<Knob>& knobs);

// Numbers and booleans as such. Any other choice is its text, without quotes.
NamedValues NameValues(const std::vector<Knob>& knobs, const KnobValues& values);

std::string FormatValue(const google::protobuf::Value& value);
// As `a = 1, b = true`, in order of name.
std::string FormatValues(const NamedValues& values);

}  // namespace elcano

#endif  // ELCANO_SERVER_KNOB_VALUES_H_
