#include <iostream>

#include "events.h"
#include "rapidjson/prettywriter.h"
#include "rapidjson/stringbuffer.h"

constexpr char kEvents[] = R"([  // One day's events.
  {"user": {"name": "n\u00e9o", "password": "x"}, "tags": ["login", "web"], "seconds": 0.125},
  {"level": "error", "code": -32601, "bytes": 18446744073709551615, "retry": false},
  {"level": "debug", "load": [1e-3, 2.5, null]}])";

int main() {
  for (const char* text : {kEvents, "[1]", R"([{"open": ])"}) {
    rapidjson::Document events;
    if (const std::string error = ReadEvents(text, events); !error.empty()) {
      std::cout << error << "\n";
      continue;
    }
    CleanEvents(events);
    for (const rapidjson::Value& event : events.GetArray()) {
      if (event["level"] == "debug") continue;
      rapidjson::StringBuffer buffer;
      rapidjson::PrettyWriter writer(buffer);
      event.Accept(writer);
      std::cout << buffer.GetString() << "\n";
    }
  }
}
