#include "weather.h"

int main() {
  const std::vector<Reading> readings = {
      {"Sanlúcar", std::chrono::seconds(3725), {18.5, 21.125}, 0x1f},
      {"strait", std::chrono::seconds(86399), {-3.75, 1e-3, 4}, 0},
  };
  fmt::print("{}", Table(readings));
  for (const char* pattern : {"{time:%H:%M:%S} {place:?} {first:e}", "{first} {time}", "{wind}"}) {
    try {
      for (const Reading& reading : readings) fmt::print("{}\n", LogLine(pattern, reading));
    } catch (const fmt::format_error& error) {
      fmt::print("{:>20}: {}\n", pattern, error.what());
    }
  }
}
