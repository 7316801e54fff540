#include "cli/exporting.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace elcano {

absl::Status CheckExportFolder(const fs::path& out) {
  std::error_code error;
  if (!fs::exists(out / "experiment.yaml", error)) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      out.native(), " is an experiment's folder, whose seed would be overwritten; export to ",
      (out / "best").native()));
}

absl::StatusOr<std::string> WriteExport(const fs::path& out,
                                        const v1::ExportCandidateResponse& exported) {
  std::string text;
  const auto write = [&](const std::string& path, const std::string& content, bool executable) {
    if (!IsInnerPath(path)) return absl::DataLossError(path + " is not a safe path");
    absl::StrAppend(&text, "Wrote ", (out / path).native(), "\n");
    return WriteFileAtomically(out / path, content, executable ? 0755 : 0644);
  };
  for (const v1::File& file : exported.files()) {
    RETURN_IF_ERROR(write(file.path(), file.content(), file.content().starts_with("#!")));
  }
  for (const v1::SupportFile& file : exported.support_files()) {
    RETURN_IF_ERROR(write(file.name(), file.content(), file.executable()));
  }
  if (IsBlank(exported.usage())) return text;
  return absl::StrCat(text, "\n", absl::StripTrailingAsciiWhitespace(exported.usage()), "\n\n");
}

}  // namespace elcano
