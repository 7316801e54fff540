#include <iostream>

#include "game.h"

int main() {
  const auto home = std::make_shared<Port>(Port{"Getaria", 43.25});
  const Fleet fleet = {{home, {{"cloves", 381}, {"rope & tar", 2}}}, {home, {}}, {}};
  const std::string bytes = ToBinary(FromXml(ToXml(fleet)));
  for (const std::string& saved : {bytes, bytes.substr(0, bytes.size() / 2)}) {
    try {
      const Fleet loaded = FromBinary(saved);
      std::cout << ToXml(loaded) << loaded[0].home.use_count() << " ships share a port\n";
    } catch (const cereal::Exception& error) {
      std::cout << error.what() << "\n";
    }
  }
}
