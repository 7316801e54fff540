#include "weather.h"
// After weather.h, which chooses the header-only library.
#include "fmt/chrono.h"

std::string LogLine(const std::string& pattern, const Reading& reading) {
  return fmt::format(fmt::runtime(pattern), fmt::arg("place", reading.place),
                     fmt::arg("time", reading.time), fmt::arg("first", reading.degrees.front()));
}
