// The comment lines that begin and end an evolve block.
#ifndef ELCANO_SERVER_PROGRAM_MARKER_H_
#define ELCANO_SERVER_PROGRAM_MARKER_H_

#include <optional>
#include <string_view>
#include <vector>

#include "server/program/syntax.h"

namespace elcano {

struct Marker {
  bool starts = false;
  // What begins the comment, such as `//`.
  std::string_view leader;
  // The whole line, with its line end if it has one.
  std::string_view line;
};

// Judges the line alone: it must be a comment that says nothing else.
std::optional<Marker> ParseMarker(std::string_view line);

// Leaves out lines that lie within a longer string or comment.
std::vector<Marker> FindMarkers(std::string_view text, const Syntax& syntax);

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_MARKER_H_
