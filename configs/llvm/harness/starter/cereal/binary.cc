#include <sstream>

#include "cereal/archives/portable_binary.hpp"
#include "game.h"

std::string ToBinary(const Fleet& fleet) {
  std::ostringstream out;
  cereal::PortableBinaryOutputArchive{out}(fleet);
  return out.str();
}

Fleet FromBinary(const std::string& bytes) {
  std::istringstream in(bytes);
  Fleet fleet;
  cereal::PortableBinaryInputArchive{in}(fleet);
  return fleet;
}
