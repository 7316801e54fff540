#include "server/proposals.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/durations.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "server/briefing.h"
#include "server/program/edit.h"
#include "server/search/mutations/mutations.h"

namespace elcano {
namespace {

// Mutating is cheap, so a duplicate is drawn again. The later draws build on each other, which
// reaches new ground when every single step from the parent has been taken.
constexpr int kSingleDraws = 20;
constexpr int kAllDraws = 40;
constexpr size_t kMessageBytes = 2000;

}  // namespace

void Proposals::Resume(v1::Candidate candidate) {
  const std::vector<v1::ModelCall> calls = context_.history.ModelCalls(candidate.id());
  Pending& pending = pending_[candidate.id()];
  pending = {.candidate = std::move(candidate),
             .call = calls.empty() ? v1::ModelCall() : calls.back()};
  Lose(pending);
}

absl::Status Proposals::Propose() { return Make(context_.NewCandidate()); }

absl::Status Proposals::Advance() {
  std::vector<int> ready;
  for (const auto& [id, pending] : pending_) {
    if (pending.call.state() != v1::ModelCall::SENT) ready.push_back(id);
  }
  for (const int id : ready) {
    Pending pending = std::move(pending_.extract(id).mapped());
    RETURN_IF_ERROR(pending.call.state() == v1::ModelCall::ANSWERED
                        ? UseReply(std::move(pending))
                        : Make(std::move(pending.candidate)));
  }
  return absl::OkStatus();
}

std::optional<absl::StatusOr<absl::Duration>> Proposals::OnReply(
    const TaskKey& key, const absl::StatusOr<Reply>& reply) {
  Pending* const pending = FindSent(key);
  if (pending == nullptr) return std::nullopt;
  pending->trouble.clear();
  if (absl::IsCancelled(reply.status())) {
    Lose(*pending);
    return std::nullopt;
  }
  v1::ModelCall& call = pending->call;
  const absl::Duration latency = context_.world.now - FromProto(call.create_time());
  *call.mutable_latency() = ToProto(latency);
  if (reply.ok()) {
    call.set_state(v1::ModelCall::ANSWERED);
    call.set_reply(reply->text);
    call.set_error(reply->defect);
    call.set_input_tokens(reply->input_tokens);
    call.set_output_tokens(reply->output_tokens);
    v1::Progress& progress = context_.progress();
    progress.set_input_tokens(progress.input_tokens() + reply->input_tokens);
    progress.set_output_tokens(progress.output_tokens() + reply->output_tokens);
  } else {
    call.set_state(v1::ModelCall::FAILED);
    call.set_error(ToUtf8(reply.status().message()));
  }
  context_.history.PutModelCall(call);
  if (!reply.ok()) return reply.status();
  return latency;
}

void Proposals::OnRetry(const TaskKey& key, const std::string& reason) {
  if (Pending* const pending = FindSent(key)) pending->trouble = ToUtf8(reason);
}

void Proposals::Abandon() {
  for (auto& [id, pending] : pending_) Lose(pending);
  context_.world.effects.abandoned.push_back(context_.record.uid());
}

void Proposals::GiveUp() {
  if (calls_in_flight() > 0) Abandon();
  std::erase_if(pending_, [&](const auto& item) {
    if (item.second.call.state() == v1::ModelCall::ANSWERED) return false;
    v1::Candidate candidate = item.second.candidate;
    candidate.clear_blocks();
    Reject(std::move(candidate), v1::Failure::ABANDONED,
           "the search ended before the model replied");
    return true;
  });
}

int Proposals::calls_in_flight() const {
  return static_cast<int>(std::ranges::count_if(
      pending_, [](const auto& item) { return item.second.call.state() == v1::ModelCall::SENT; }));
}

std::string Proposals::trouble() const {
  for (const auto& [id, pending] : pending_) {
    if (!pending.trouble.empty()) return pending.trouble;
  }
  return "";
}

Proposals::Pending* Proposals::FindSent(const TaskKey& key) {
  const auto found = pending_.find(key.candidate);
  if (found == pending_.end()) return nullptr;
  const v1::ModelCall& call = found->second.call;
  return call.id() == key.number && call.state() == v1::ModelCall::SENT ? &found->second : nullptr;
}

void Proposals::Lose(Pending& pending) {
  if (pending.call.state() != v1::ModelCall::SENT) return;
  pending.call.set_state(v1::ModelCall::LOST);
  context_.history.PutModelCall(pending.call);
}

absl::Status Proposals::Make(v1::Candidate candidate) {
  Random random = context_.RandomFor(Context::Stream::kProposal, candidate.id());
  const std::optional<Selection> selection = context_.population.Select(random);
  if (!selection) return absl::DataLossError("the seed's score is missing");
  candidate.clear_parent_ids();
  candidate.add_parent_ids(selection->parent);
  return context_.record.model().empty() ? MutateParent(std::move(candidate), *selection, random)
                                         : AskModel(std::move(candidate), *selection);
}

absl::Status Proposals::AskModel(v1::Candidate candidate, const Selection& selection) {
  ASSIGN_OR_RETURN(const Briefing briefing, Brief(context_, selection));
  const std::string& model = context_.record.model();
  candidate.set_proposer(model);
  candidate.mutable_blocks()->Assign(briefing.parent.blocks.begin(), briefing.parent.blocks.end());
  context_.Save(candidate);

  v1::Progress& progress = context_.progress();
  progress.set_model_calls(progress.model_calls() + 1);
  v1::ModelCall call;
  call.set_id(progress.model_calls());
  call.set_candidate_id(candidate.id());
  call.set_state(v1::ModelCall::SENT);
  call.set_model(model);
  call.set_system_prompt(SystemPrompt());
  call.set_prompt(UserPrompt(context_.frame, briefing));
  *call.mutable_create_time() = ToProto(context_.world.now);
  context_.history.PutModelCall(call);

  context_.world.effects.model_requests.push_back(
      {.key = {context_.record.uid(), candidate.id(), call.id()},
       .model = model,
       .prompt = {call.system_prompt(), call.prompt()}});
  Pending& pending = pending_[candidate.id()];
  pending = {.candidate = std::move(candidate), .call = std::move(call)};
  return absl::OkStatus();
}

absl::Status Proposals::MutateParent(v1::Candidate candidate, const Selection& selection,
                                     Random& random) {
  ASSIGN_OR_RETURN(Program parent,
                   TunedProgram(context_, context_.history.Candidate(selection.parent)));
  const auto& expressions = context_.config.mutations().expressions();
  MutationSources sources = {.expressions = {expressions.begin(), expressions.end()}};
  std::optional<Program> donor;
  int donor_id = 0;
  if (!selection.others.empty()) {
    donor_id = random.Pick(selection.others);
    ASSIGN_OR_RETURN(donor, TunedProgram(context_, context_.history.Candidate(donor_id)));
    sources.donor = &*donor;
  }

  std::optional<Mutant> mutant;
  bool spliced = false;
  for (int draw = 0; draw < kAllDraws; ++draw) {
    const bool stacked = draw >= kSingleDraws;
    std::optional<Mutant> next = Mutate(stacked ? mutant->program : parent, sources, random);
    if (!next) break;
    mutant = std::move(next);
    spliced = (stacked && spliced) || mutant->kind == "splice";
    if (!context_.FindTwin(mutant->program)) break;
  }
  if (!mutant) {
    candidate.set_proposer("mutation/none");
    candidate.clear_blocks();
    Reject(std::move(candidate), v1::Failure::BAD_EDIT,
           "no built-in mutation applies; list `mutations.expressions`, or name a model");
    return absl::OkStatus();
  }
  candidate.set_proposer("mutation/" + mutant->kind);
  if (spliced) candidate.add_parent_ids(donor_id);
  Accept(std::move(candidate), mutant->program);
  return absl::OkStatus();
}

absl::Status Proposals::UseReply(Pending pending) {
  ASSIGN_OR_RETURN(const Program shown, ProgramOf(context_.frame, pending.candidate));
  pending.candidate.clear_blocks();
  if (!pending.call.error().empty()) {
    Reject(std::move(pending.candidate), v1::Failure::BAD_REPLY, pending.call.error());
  } else if (const auto program = ApplyReply(shown, pending.call.reply()); !program.ok()) {
    Reject(std::move(pending.candidate), v1::Failure::BAD_EDIT, program.status().message());
  } else {
    Accept(std::move(pending.candidate), *program);
  }
  return absl::OkStatus();
}

void Proposals::Accept(v1::Candidate candidate, const Program& program) {
  const std::optional<int> twin = context_.FindTwin(program);
  if (!twin) return tuning_.Admit(std::move(candidate), program);
  Context::Assign(program, candidate);
  Reject(std::move(candidate), v1::Failure::DUPLICATE,
         absl::StrCat("the same as candidate ", *twin, ", up to comments, spacing and defaults"));
}

void Proposals::Reject(v1::Candidate candidate, v1::Failure::Kind kind, std::string_view message) {
  candidate.mutable_failure()->set_kind(kind);
  candidate.mutable_failure()->set_message(Abridge(message, kMessageBytes));
  context_.Finish(candidate);
}

}  // namespace elcano
