#include "cli/output.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/text.h"
#include "google/protobuf/json/json.h"

namespace elcano {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

void Write(std::FILE* stream, std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stream);
  std::fflush(stream);
}

bool CanRedraw(std::FILE* stream) {
  const char* const terminal = std::getenv("TERM");
  return isatty(fileno(stream)) && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

// A line that wraps cannot be erased.
std::string FitWidth(std::FILE* stream, const std::string& line) {
  winsize size = {};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0 || size.ws_col == 0) size.ws_col = 80;
  const std::string cut = line.substr(0, size.ws_col - 1);
  return cut.substr(0, ValidUtf8Prefix(cut));
}

}  // namespace

void Print(std::string_view text) { Write(stdout, ForTerminal(text)); }

void PrintJson(const google::protobuf::Message& message) {
  std::string json;
  CHECK_OK(google::protobuf::json::MessageToJsonString(
      message, &json,
      {.always_print_fields_with_no_presence = true, .preserve_proto_field_names = true}));
  Write(stdout, json + "\n");
}

void PrintResult(const Invocation& invocation, const google::protobuf::Message& message,
                 std::string_view text) {
  invocation.json ? PrintJson(message) : Print(text);
}

void LogLine(std::string_view line) {
  Write(stderr, absl::StrCat(absl::FormatTime("%F %T ", absl::Now(), absl::LocalTimeZone()),
                             ForTerminal(line), "\n"));
}

Console::Console(std::FILE* stream) : stream_(stream), is_terminal_(CanRedraw(stream)) {}

void Console::Line(std::string_view text) {
  Write(stream_,
        absl::StrCat(live_line_.empty() ? "" : kEraseLine, ForTerminal(text), "\n", live_line_));
}

void Console::SetLiveLine(std::string text) {
  if (!is_terminal_) return;
  text = FitWidth(stream_, absl::StrReplaceAll(ForTerminal(text), {{"\n", " "}, {"\t", " "}}));
  if (text == live_line_) return;
  live_line_ = std::move(text);
  Write(stream_, absl::StrCat(kEraseLine, live_line_));
}

}  // namespace elcano
