#include "events.h"
#include "rapidjson/error/en.h"

std::string ReadEvents(const char* text, rapidjson::Document& events) {
  events.Parse<rapidjson::kParseCommentsFlag | rapidjson::kParseFullPrecisionFlag>(text);
  if (events.HasParseError()) {
    return std::to_string(events.GetErrorOffset()) + ": " +
           rapidjson::GetParseError_En(events.GetParseError());
  }
  if (!events.IsArray()) return "not an array";
  for (const rapidjson::Value& event : events.GetArray()) {
    if (!event.IsObject()) return "an event is not an object";
  }
  return "";
}
