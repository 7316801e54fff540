#ifndef ELCANO_SERVER_CONFIG_QUOTED_H_
#define ELCANO_SERVER_CONFIG_QUOTED_H_

#include <string>
#include <string_view>

#include "base/text.h"

namespace elcano {

// A user's text, for an error message: short, safe to print, and between backticks.
inline std::string Quoted(std::string_view text) {
  return "`" + ForTerminal(Abridge(text, 200)) + "`";
}

}  // namespace elcano

#endif  // ELCANO_SERVER_CONFIG_QUOTED_H_
