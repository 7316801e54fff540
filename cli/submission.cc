#include "cli/submission.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/status_macros.h"
#include "server/key_check.h"

namespace elcano {

absl::StatusOr<ExperimentFolder> LoadFolder(const fs::path& path, const Invocation& invocation) {
  FolderOptions options = {.vars = invocation.vars};
  for (const std::string& own :
       {invocation.state, invocation.connect, invocation.cache, invocation.models_path.value_or(""),
        invocation.replay.value_or("")}) {
    if (!own.empty()) options.excluded.emplace_back(own);
  }
  for (const std::string& versions : {invocation.files, invocation.out}) {
    std::error_code error;
    if (!versions.empty() && !fs::equivalent(versions, path, error)) {
      options.excluded.emplace_back(versions);
    }
  }
  return LoadExperimentFolder(path, options);
}

absl::Status UseFiles(const fs::path& from, v1::ExperimentSpec& spec) {
  const auto& paths = spec.config().template_();
  ASSIGN_OR_RETURN(const std::vector<v1::File> files,
                   ReadTemplateFiles(from, {paths.begin(), paths.end()}));
  for (v1::File& seed : *spec.mutable_templates()) {
    for (const v1::File& file : files) {
      if (file.path() == seed.path()) seed = file;
    }
  }
  return absl::OkStatus();
}

absl::Status Upload(const Invocation& invocation, Client& client, const ExperimentFolder& folder) {
  v1::FindMissingFilesRequest find;
  for (const auto& [digest, path] : folder.sources) find.add_digests(digest);
  ASSIGN_OR_RETURN(const v1::FindMissingFilesResponse missing, client.Send(find));
  const std::set<std::string> wanted(missing.digests().begin(), missing.digests().end());
  for (const auto& [digest, path] : folder.sources) {
    v1::UploadFileRequest upload;
    ASSIGN_OR_RETURN(*upload.mutable_content(), ReadHarnessFile(path));
    absl::Status status = CheckForKeys(invocation.keys, "it", upload.content());
    if (status.ok() && Digest(upload.content()) != digest) {
      status = absl::AbortedError("it is changing; list it under `exclude` if it is no input");
    }
    if (status.ok() && wanted.contains(digest)) status = client.Send(upload).status();
    if (!status.ok()) return {status.code(), absl::StrCat(path.native(), ": ", status.message())};
  }
  return absl::OkStatus();
}

}  // namespace elcano
