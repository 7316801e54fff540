#include "events.h"
#include "rapidjson/pointer.h"

void CleanEvents(rapidjson::Document& events) {
  auto& allocator = events.GetAllocator();
  int sequence = 0;
  for (rapidjson::Value& event : events.GetArray()) {
    rapidjson::Pointer("/user/password").Erase(event);
    rapidjson::Pointer("/meta/sequence").Set(event, ++sequence, allocator);
    if (!event.HasMember("level")) event.AddMember("level", "info", allocator);
    if (const rapidjson::Value* tag = rapidjson::Pointer("/tags/0").Get(event)) {
      event.AddMember("topic", rapidjson::Value(*tag, allocator), allocator);
    }
  }
}
