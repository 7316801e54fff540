// A game's saved state, on cereal.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_CEREAL_GAME_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_CEREAL_GAME_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cereal/cereal.hpp"
#include "cereal/types/map.hpp"
#include "cereal/types/memory.hpp"
#include "cereal/types/string.hpp"
#include "cereal/types/vector.hpp"

struct Port {
  std::string name;
  double latitude = 0;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(CEREAL_NVP(name), CEREAL_NVP(latitude));
  }
};

struct Ship {
  std::shared_ptr<Port> home;
  std::map<std::string, int> cargo;

  template <typename Archive>
  void serialize(Archive& archive) {
    archive(CEREAL_NVP(home), CEREAL_NVP(cargo));
  }
};

using Fleet = std::vector<Ship>;

// The readers throw cereal::Exception.
std::string ToBinary(const Fleet& fleet);
Fleet FromBinary(const std::string& bytes);
std::string ToXml(const Fleet& fleet);
Fleet FromXml(const std::string& text);

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_CEREAL_GAME_H_
