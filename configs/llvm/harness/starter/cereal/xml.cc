#include "cereal/archives/xml.hpp"

#include <sstream>

#include "game.h"

std::string ToXml(const Fleet& fleet) {
  std::ostringstream out;
  cereal::XMLOutputArchive{out}(CEREAL_NVP(fleet));
  return out.str();
}

Fleet FromXml(const std::string& text) {
  std::istringstream in(text);
  Fleet fleet;
  cereal::XMLInputArchive{in}(CEREAL_NVP(fleet));
  return fleet;
}
