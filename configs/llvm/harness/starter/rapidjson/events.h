// A filter for a log of events, on RapidJSON.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_RAPIDJSON_EVENTS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_RAPIDJSON_EVENTS_H_

#include <string>

#include "rapidjson/document.h"

// Returns the error, or nothing if the text is an array of objects.
std::string ReadEvents(const char* text, rapidjson::Document& events);

// Removes secrets, and gives each event a level and a sequence number.
void CleanEvents(rapidjson::Document& events);

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_RAPIDJSON_EVENTS_H_
