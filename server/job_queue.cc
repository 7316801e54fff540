#include "server/job_queue.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/durations.h"

namespace elcano {
namespace {

// After this many faults in a row, a worker rests from the experiment between tries.
constexpr int kFaultsBeforeRest = 3;
constexpr absl::Duration kRestTime = absl::Seconds(30);
// The workers on which set-up or the seed must fail, if there are so many, for that to count.
constexpr size_t kOpinions = 3;
// How far down a line a worker looks for a job whose build it has.
constexpr int kLookAhead = 64;
constexpr size_t kBuildsRemembered = 32;

bool HasLabels(const v1::WorkerInfo& info, const JobOrder& order) {
  return std::ranges::all_of(order.labels, [&](const std::string& label) {
    return absl::c_contains(info.labels(), label);
  });
}

int CpusOn(const v1::Worker& worker, const JobOrder& order) {
  return std::min(order.cpus, worker.info().slots());
}

bool HasRoom(const v1::Worker& worker, const JobOrder& order) {
  return worker.busy_slots() + CpusOn(worker, order) <= worker.info().slots();
}

// Empty if the worker did the job.
std::string FaultIn(const v1::JobResult& result, const JobOrder& order) {
  // A worker that knows no heats would fail to build one.
  const bool fits = result.has_failure() ? !order.common->seed_passes()
                                         : result.runners_size() == order.common->runners_size();
  if (order.kind == v1::Job::HEAT && result.worker_fault().empty() && !fits) {
    return "its result does not fit a heat; it may be too old";
  }
  return result.worker_fault();
}

}  // namespace

void JobQueue::Add(JobOrder order) {
  std::unique_ptr<Entry>& entry = jobs_[order.id];
  if (entry != nullptr) return;
  entry = std::make_unique<Entry>(Entry{.order = std::move(order), .sequence = ++sequence_});
  if (!entry->order.deferred) Start(entry->order.id);
}

void JobQueue::Start(const std::string& id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end() || found->second->holder) return;
  Entry& entry = *found->second;
  lines_[entry.order.experiment].queued[entry.sequence] = &entry;
}

void JobQueue::Withdraw(const std::string& id) {
  const auto found = jobs_.find(id);
  if (found == jobs_.end()) return;
  Entry& entry = *found->second;
  Release(entry);
  lines_[entry.order.experiment].queued.erase(entry.sequence);
  jobs_.erase(found);
}

void JobQueue::WithdrawAll(const std::string& experiment) {
  std::vector<std::string> ids;
  for (const auto& [id, entry] : jobs_) {
    if (entry->order.experiment == experiment) ids.push_back(id);
  }
  for (const std::string& id : ids) Withdraw(id);
  lines_.erase(experiment);
  for (auto& [id, worker] : workers_) worker.faults.erase(experiment);
}

void JobQueue::Hold(const std::string& experiment, bool held) { lines_[experiment].held = held; }

std::optional<v1::LeaseJobResponse> JobQueue::Lease(const v1::WorkerInfo& info, absl::Time now) {
  // Only heartbeats keep a worker alive, as the calls of one that hangs can still be waiting here.
  const auto known = workers_.find(info.id());
  Worker& worker = known == workers_.end() ? Greet(info, now) : known->second;

  Line* turn = nullptr;
  Entry* entry = nullptr;
  for (auto& [experiment, line] : lines_) {
    if (line.held || (turn != nullptr && turn->last_turn <= line.last_turn)) continue;
    if (Entry* choice = Choose(worker, line, now)) std::tie(turn, entry) = std::pair(&line, choice);
  }
  // A wide job waits for slots to free up. Filling them with narrow ones would starve it.
  if (entry == nullptr || !HasRoom(worker.record, entry->order)) return std::nullopt;
  turn->last_turn = ++sequence_;
  Grant(*entry, worker, next_token_++, now);

  v1::LeaseJobResponse response;
  response.mutable_lease()->set_job_id(entry->order.id);
  response.mutable_lease()->set_token(entry->holder->token);
  v1::Job& job = *response.mutable_job() = *entry->order.common;
  job.set_id(entry->order.id);
  job.set_kind(entry->order.kind);
  job.set_case_name(entry->order.case_name);
  job.set_rounds(entry->order.rounds);
  return response;
}

v1::HeartbeatResponse JobQueue::Heartbeat(const v1::HeartbeatRequest& request, absl::Time now) {
  v1::HeartbeatResponse response;
  *response.mutable_interval() = ToProto(kHeartbeatInterval);
  Worker& worker = Greet(request.worker(), now);
  if (request.leaving()) {
    worker.last_seen = next_sweep_ = absl::InfinitePast();
    Expire(now);
    return response;
  }
  const auto issued_here = [&](uint64_t token) {
    return token - first_token_ < next_token_ - first_token_;
  };
  for (const v1::Lease& lease : request.leases()) {
    const auto found = jobs_.find(lease.job_id());
    Entry* const entry = found == jobs_.end() ? nullptr : found->second.get();
    if (entry != nullptr && entry->holder && entry->holder->token == lease.token()) {
      entry->holder->expiry = now + kLeaseTime;
    } else if (entry != nullptr && !entry->tried_by.contains(request.worker().id()) &&
               (!entry->holder ||
                (issued_here(entry->holder->token) && !issued_here(lease.token())))) {
      // It outlasted its lease, or the previous coordinator, and is further on than anyone else.
      Release(*entry);
      Grant(*entry, worker, lease.token(), now);
    } else {
      *response.add_revoked() = lease;
    }
  }
  return response;
}

std::optional<FinishedJob> JobQueue::Complete(const v1::CompleteJobRequest& request,
                                              absl::Time now) {
  const auto found = jobs_.find(request.lease().job_id());
  if (found == jobs_.end()) return std::nullopt;
  Entry& entry = *found->second;
  const bool holds = entry.holder && entry.holder->token == request.lease().token();
  const auto known = workers_.find(request.worker_id());
  Worker* const worker = known == workers_.end() ? nullptr : &known->second;

  const std::string fault = FaultIn(request.result(), entry.order);
  if (!fault.empty()) {
    if (!holds || worker == nullptr) return std::nullopt;
    Faults& faults = worker->faults[entry.order.experiment];
    faults = {.count = faults.count + 1, .last = now};
    worker->record.set_last_fault(fault);
    entry.tried_by.insert(request.worker_id());
    Release(entry);
    return std::nullopt;
  }

  if (request.result().has_failure() && !entry.order.common->seed_passes() && worker != nullptr) {
    // Set-up or the seed: nothing yet tells a broken worker from a broken experiment, but others
    // may.
    entry.tried_by.insert(request.worker_id());
    if (entry.tried_by.size() < kOpinions && IsBetterElsewhere(*worker, entry, now)) {
      worker->record.set_last_fault(request.result().failure().message());
      if (holds) Release(entry);
      return std::nullopt;
    }
  }

  if (worker != nullptr) {
    worker->faults.erase(entry.order.experiment);
    worker->record.set_finished_jobs(worker->record.finished_jobs() + 1);
    const std::string& build_key = entry.order.common->build_key();
    if (!build_key.empty() && !request.result().has_failure()) {
      std::erase(worker->builds, build_key);
      worker->builds.push_back(build_key);
      if (worker->builds.size() > kBuildsRemembered) worker->builds.pop_front();
    }
  }
  FinishedJob finished = {.experiment = entry.order.experiment};
  if (holds) finished.slot_time = (now - entry.holder->start) * entry.holder->cpus;
  Withdraw(request.lease().job_id());
  return finished;
}

void JobQueue::Expire(absl::Time now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + absl::Seconds(1);
  std::erase_if(workers_,
                [&](const auto& item) { return item.second.last_seen + kLeaseTime < now; });
  for (auto& [id, entry] : jobs_) {
    const std::optional<Holder>& holder = entry->holder;
    if (holder && (holder->expiry < now || !workers_.contains(holder->worker))) Release(*entry);
  }
}

int JobQueue::slots() const {
  int slots = 0;
  for (const auto& [id, worker] : workers_) slots += worker.record.info().slots();
  return slots;
}

int JobQueue::idle_slots() const {
  int idle = slots();
  for (const auto& [id, worker] : workers_) idle -= worker.record.busy_slots();
  for (const auto& [experiment, line] : lines_) {
    if (!line.held) idle -= static_cast<int>(line.queued.size());
  }
  return std::max(idle, 0);
}

std::vector<v1::Worker> JobQueue::workers() const {
  std::vector<v1::Worker> records;
  records.reserve(workers_.size());
  for (const auto& [id, worker] : workers_) records.push_back(worker.record);
  return records;
}

bool JobQueue::AnyWorkerHasBuild(const std::string& build_key) const {
  return std::ranges::any_of(
      workers_, [&](const auto& item) { return absl::c_contains(item.second.builds, build_key); });
}

JobQueue::Load JobQueue::LoadOf(const std::string& experiment) const {
  const auto line = lines_.find(experiment);
  if (line == lines_.end()) return {};
  return {.queued = static_cast<int>(line->second.queued.size()), .running = line->second.running};
}

std::string JobQueue::Obstacle(const std::string& experiment, absl::Time now) const {
  const auto line = lines_.find(experiment);
  if (line == lines_.end() || line->second.queued.empty()) return "";
  const JobOrder& order = line->second.queued.begin()->second->order;
  std::string obstacle = "a worker to connect";
  if (!order.labels.empty()) obstacle = "a worker labelled " + absl::StrJoin(order.labels, ", ");
  for (const auto& [id, worker] : workers_) {
    if (Suits(worker, order, now)) return "";
    if (HasLabels(worker.record.info(), order)) {
      obstacle = absl::StrCat("a worker that can run it. ", id, ": ", worker.record.last_fault());
    }
  }
  return obstacle;
}

JobQueue::Worker& JobQueue::Greet(const v1::WorkerInfo& info, absl::Time now) {
  Worker& worker = workers_[info.id()];
  *worker.record.mutable_info() = info;
  worker.last_seen = now;
  return worker;
}

bool JobQueue::Suits(const Worker& worker, const JobOrder& order, absl::Time now) {
  const auto faults = worker.faults.find(order.experiment);
  const bool resting = faults != worker.faults.end() && faults->second.count >= kFaultsBeforeRest &&
                       now < faults->second.last + kRestTime;
  return !resting && HasLabels(worker.record.info(), order);
}

bool JobQueue::IsBetterElsewhere(const Worker& worker, const Entry& entry, absl::Time now) const {
  const JobOrder& order = entry.order;
  const bool failed_here = entry.tried_by.contains(worker.record.info().id());
  if (!failed_here && order.common->build_key().empty()) return false;
  return std::ranges::any_of(workers_, [&](const auto& item) {
    const auto& [id, other] = item;
    if (&other == &worker || other.last_seen + 2 * kHeartbeatInterval < now ||
        entry.tried_by.contains(id) || !Suits(other, order, now)) {
      return false;
    }
    return failed_here || (HasRoom(other.record, order) &&
                           absl::c_contains(other.builds, order.common->build_key()));
  });
}

JobQueue::Entry* JobQueue::Choose(const Worker& worker, const Line& line, absl::Time now) const {
  Entry* first = nullptr;
  int seen = 0;
  for (const auto& [sequence, entry] : line.queued) {
    if (++seen > kLookAhead) break;
    if (!Suits(worker, entry->order, now)) continue;
    if (entry->tried_by.empty() &&
        absl::c_contains(worker.builds, entry->order.common->build_key())) {
      return entry;
    }
    if (first == nullptr && !IsBetterElsewhere(worker, *entry, now)) first = entry;
  }
  return first;
}

void JobQueue::Grant(Entry& entry, Worker& worker, uint64_t token, absl::Time now) {
  entry.holder = Holder{.worker = worker.record.info().id(),
                        .token = token,
                        .cpus = CpusOn(worker.record, entry.order),
                        .start = now,
                        .expiry = now + kLeaseTime};
  worker.record.set_busy_slots(worker.record.busy_slots() + entry.holder->cpus);
  Line& line = lines_[entry.order.experiment];
  line.queued.erase(entry.sequence);
  ++line.running;
}

void JobQueue::Release(Entry& entry) {
  if (!entry.holder) return;
  if (const auto worker = workers_.find(entry.holder->worker); worker != workers_.end()) {
    v1::Worker& record = worker->second.record;
    record.set_busy_slots(record.busy_slots() - entry.holder->cpus);
  }
  entry.holder.reset();
  Line& line = lines_[entry.order.experiment];
  line.queued[entry.sequence] = &entry;
  --line.running;
}

}  // namespace elcano
