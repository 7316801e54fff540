#include <iterator>

#include "weather.h"
// After weather.h, which chooses the header-only library.
#include "fmt/ranges.h"

std::string Table(const std::vector<Reading>& readings) {
  fmt::memory_buffer table;
  fmt::format_to(std::back_inserter(table), "{:-^40}\n", " readings ");
  for (const Reading& reading : readings) {
    fmt::format_to(std::back_inserter(table), "{:<10}|{:#06x}|{:+7.2f}\n", reading.place,
                   reading.flags, fmt::join(reading.degrees, " "));
  }
  return fmt::to_string(table);
}
