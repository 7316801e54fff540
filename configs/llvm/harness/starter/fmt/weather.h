// A weather station's reports, on {fmt}.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_FMT_WEATHER_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_FMT_WEATHER_H_

#include <chrono>
#include <string>
#include <vector>

#define FMT_HEADER_ONLY
#include "fmt/format.h"

struct Reading {
  std::string place;
  std::chrono::seconds time;
  std::vector<double> degrees;
  unsigned flags = 0;
};

std::string Table(const std::vector<Reading>& readings);

// Fills in a user's own pattern. Throws fmt::format_error.
std::string LogLine(const std::string& pattern, const Reading& reading);

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_FMT_WEATHER_H_
