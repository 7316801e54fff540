// The commands that change an experiment.
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/folder/experiment_folder.h"
#include "cli/output.h"
#include "cli/session.h"

namespace elcano::commands {
namespace {

// For changes that only a live coordinator can act on.
std::string IfOffline(const Session& session) {
  return session.server == nullptr
             ? ""
             : "No coordinator is live: it goes on at the next `elcano run` or `elcano serve`.\n";
}

template <typename Request>
absl::Status Control(const Invocation& invocation, std::string_view done) {
  ASSIGN_OR_RETURN(Session session, Session::Open(invocation, Session::Need::kWrite));
  ASSIGN_OR_RETURN(const auto response, session.client.Send(About<Request>(invocation.name)));
  const bool starts_work = std::is_same_v<Request, v1::ResumeExperimentRequest>;
  PrintResult(
      invocation, response,
      absl::StrCat(done, " ", invocation.name, ".\n", starts_work ? IfOffline(session) : ""));
  return absl::OkStatus();
}

}  // namespace

absl::Status Pause(const Invocation& invocation) {
  return Control<v1::PauseExperimentRequest>(invocation, "Paused");
}

absl::Status Resume(const Invocation& invocation) {
  return Control<v1::ResumeExperimentRequest>(invocation, "Resumed");
}

absl::Status Cancel(const Invocation& invocation) {
  return Control<v1::CancelExperimentRequest>(invocation, "Cancelled");
}

absl::Status Delete(const Invocation& invocation) {
  return Control<v1::DeleteExperimentRequest>(invocation, "Deleted");
}

absl::Status Propose(const Invocation& invocation) {
  ASSIGN_OR_RETURN(Session session, Session::Open(invocation, Session::Need::kWrite));
  ASSIGN_OR_RETURN(const v1::Experiment experiment,
                   session.client.Send(About<v1::GetExperimentRequest>(invocation.name)));
  const auto& paths = experiment.template_paths();
  ASSIGN_OR_RETURN(const std::vector<v1::File> files,
                   ReadTemplateFiles(invocation.files, {paths.begin(), paths.end()}));
  auto request = About<v1::ProposeCandidateRequest>(experiment.name());
  request.mutable_files()->Assign(files.begin(), files.end());
  ASSIGN_OR_RETURN(const v1::Candidate candidate, session.client.Send(request));
  PrintResult(invocation, candidate,
              absl::StrCat("Added candidate ", candidate.id(), " to ", experiment.name(), ".\n",
                           IfOffline(session)));
  return absl::OkStatus();
}

}  // namespace elcano::commands
