// Writing to the user. All text passes through here, so none of it can control the terminal.
#ifndef ELCANO_CLI_OUTPUT_H_
#define ELCANO_CLI_OUTPUT_H_

#include <cstdio>
#include <string>
#include <string_view>

#include "cli/invocation.h"
#include "google/protobuf/message.h"

namespace elcano {

// On standard output.
void Print(std::string_view text);
// One line on standard output, with the proto's own field names, and fields that are 0 or empty.
void PrintJson(const google::protobuf::Message& message);
// The one or the other, as --json says.
void PrintResult(const Invocation& invocation, const google::protobuf::Message& message,
                 std::string_view text);
// With the time, on standard error. Thread-safe.
void LogLine(std::string_view line);

// Lines that scroll and, on a terminal only, one below them that is redrawn in place.
class Console {
 public:
  explicit Console(std::FILE* stream);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { SetLiveLine(""); }

  void Line(std::string_view text);
  void SetLiveLine(std::string text);

 private:
  std::FILE* const stream_;
  const bool is_terminal_;
  std::string live_line_;
};

}  // namespace elcano

#endif  // ELCANO_CLI_OUTPUT_H_
