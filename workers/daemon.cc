#include "workers/daemon.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <map>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/cancellation.h"
#include "base/digest.h"
#include "base/durations.h"
#include "base/status_macros.h"
#include "elcano/v1/worker_service.grpc.pb.h"
#include "workers/channel.h"
#include "workers/job_runner.h"

namespace elcano {
namespace {

constexpr absl::Duration kCallTimeout = absl::Seconds(10);
constexpr absl::Duration kLeaseTimeout = absl::Seconds(30);
constexpr absl::Duration kFetchTimeout = absl::Minutes(10);
constexpr absl::Duration kLeaveTimeout = absl::Seconds(1);
constexpr absl::Duration kRetryDelay = absl::Milliseconds(500);
constexpr absl::Duration kSignalGrace = absl::Milliseconds(300);
constexpr size_t kFaultBytes = 2000;

int UsableCpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

std::string NewWorkerId() {
  char host[HOST_NAME_MAX + 1] = {};
  gethostname(host, HOST_NAME_MAX);
  return absl::StrCat(ToUtf8(host), "-", getpid(), "-", RandomHex(2));
}

bool IsOutage(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status) || absl::IsInternal(status);
}

// Its own, or that of any runner of its heat.
bool HasFailure(const v1::JobResult& result, bool (*counts)(const v1::Failure&)) {
  return (result.has_failure() && counts(result.failure())) ||
         std::ranges::any_of(result.runners(), [&](const v1::JobResult& runner) {
           return HasFailure(runner, counts);
         });
}

class GrpcDaemon final : public Daemon {
 public:
  explicit GrpcDaemon(DaemonOptions options)
      : options_(std::move(options)),
        stub_(v1::WorkerService::NewStub(OpenChannel(options_.connection))) {}

  absl::Status Prepare() {
    ASSIGN_OR_RETURN(
        cache_, CacheFolder::Open(options_.cache.empty() ? DefaultCacheFolder() : options_.cache,
                                  std::bind_front(&GrpcDaemon::Fetch, this)));
    EvaluatorOptions evaluator = options_.evaluator;
    evaluator.hidden.push_back(cache_->root());
    ASSIGN_OR_RETURN(evaluator_, Evaluator::Create(evaluator));
    info_.set_id(NewWorkerId());
    info_.set_slots(options_.slots > 0 ? options_.slots : UsableCpus());
    info_.mutable_labels()->Assign(options_.labels.begin(), options_.labels.end());
    info_.set_sandbox(evaluator_->sandbox());
    runner_ = std::make_unique<JobRunner>(*evaluator_, *cache_, info_.slots(),
                                          Cores(Cores::DefaultFile(), options_.log));
    return absl::OkStatus();
  }

  const v1::WorkerInfo& info() const override { return info_; }

  absl::Status Run(std::stop_token stop) override {
    std::vector<std::jthread> slots;
    slots.reserve(info_.slots());
    for (int i = 0; i < info_.slots(); ++i) {
      slots.emplace_back([this](const std::stop_token& slot_stop) { RunSlot(slot_stop); });
    }
    const absl::Status status = KeepAlive(stop);
    for (std::jthread& slot : slots) slot.request_stop();
    slots.clear();

    v1::HeartbeatRequest farewell;
    *farewell.mutable_worker() = info_;
    farewell.set_leaving(true);
    v1::HeartbeatResponse response;
    // If this is lost, the leases expire.
    (void)stub_->Heartbeat(Call(options_.connection, kLeaveTimeout).context(), farewell, &response);
    return status;
  }

 private:
  struct Held {
    v1::Lease lease;
    std::stop_source abandon;
  };

  absl::Status KeepAlive(const std::stop_token& stop) {
    bool reachable = true;
    absl::Duration interval;
    while (SleepUnlessStopped(interval, stop)) {
      v1::HeartbeatRequest request;
      *request.mutable_worker() = info_;
      {
        const std::lock_guard lock(mutex_);
        for (const auto& [token, held] : held_) *request.add_leases() = held.lease;
      }
      v1::HeartbeatResponse response;
      const absl::Status status = FromGrpc(stub_->Heartbeat(
          Call(options_.connection, kCallTimeout, stop).context(), request, &response));
      if (stop.stop_requested()) break;
      if (!status.ok() && !IsOutage(status)) return status;
      if (std::exchange(reachable, status.ok()) != status.ok()) {
        Log(status.ok() ? "Reached the coordinator"
                        : absl::StrCat("Cannot reach the coordinator at ",
                                       options_.connection.address(), "; still trying"));
      }
      interval = status.ok() ? FromProto(response.interval()) : kRetryDelay;
      const std::lock_guard lock(mutex_);
      for (const v1::Lease& lease : response.revoked()) {
        const auto held = held_.find(lease.token());
        if (held != held_.end()) held->second.abandon.request_stop();
      }
    }
    return absl::OkStatus();
  }

  void RunSlot(const std::stop_token& stop) {
    v1::LeaseJobRequest request;
    *request.mutable_worker() = info_;
    while (!stop.stop_requested()) {
      v1::LeaseJobResponse response;
      Call call(options_.connection, kLeaseTimeout, stop);
      if (!stub_->LeaseJob(call.context(), request, &response).ok()) {
        SleepUnlessStopped(kRetryDelay, stop);
      } else if (response.has_job()) {
        RunJob(response.lease(), response.job(), stop);
      }
    }
  }

  void RunJob(const v1::Lease& lease, const v1::Job& job, const std::stop_token& stop) {
    std::stop_source abandon;
    const std::stop_callback on_stop(stop, [&] { abandon.request_stop(); });
    {
      const std::lock_guard lock(mutex_);
      held_[lease.token()] = {lease, abandon};
    }
    v1::CompleteJobRequest request;
    request.set_worker_id(info_.id());
    *request.mutable_lease() = lease;
    absl::StatusOr<v1::JobResult> result = runner_->Run(job, abandon.get_token(), stop);
    // A scheduler that ends a worker signals its steps too, and may reach them first.
    if (result.ok() && HasFailure(*result, [](const v1::Failure&) { return true; })) {
      const bool crashed = HasFailure(*result, [](const v1::Failure& failure) {
        return failure.kind() == v1::Failure::CRASHED;
      });
      if (!SleepUnlessStopped(crashed ? kSignalGrace : absl::ZeroDuration(), stop)) {
        result = absl::CancelledError();
      }
    }
    if (result.ok()) {
      *request.mutable_result() = *std::move(result);
      Deliver(request, abandon.get_token());
    } else if (!abandon.stop_requested() && !stop.stop_requested()) {
      const std::string fault =
          Abridge(result.status().message().empty() ? result.status().ToString()
                                                    : result.status().message(),
                  kFaultBytes);
      Log("Cannot run a job: " + fault);
      request.mutable_result()->set_worker_fault(fault);
      Deliver(request, abandon.get_token());
    }
    const std::lock_guard lock(mutex_);
    held_.erase(lease.token());
  }

  // Tries once even if the worker is stopping, as the work is done.
  void Deliver(const v1::CompleteJobRequest& request, const std::stop_token& stop) {
    v1::CompleteJobResponse response;
    while (IsOutage(FromGrpc(stub_->CompleteJob(Call(options_.connection, kCallTimeout).context(),
                                                request, &response))) &&
           SleepUnlessStopped(kRetryDelay, stop)) {
    }
  }

  absl::StatusOr<std::string> Fetch(const std::string& digest, const std::stop_token& stop) {
    v1::GetFileRequest request;
    request.set_digest(digest);
    while (true) {
      v1::GetFileResponse response;
      absl::Status status = FromGrpc(stub_->GetFile(
          Call(options_.connection, kFetchTimeout, stop).context(), request, &response));
      if (status.ok()) return std::move(*response.mutable_content());
      if (!IsOutage(status) || !SleepUnlessStopped(kRetryDelay, stop)) return status;
    }
  }

  void Log(const std::string& line) const {
    if (options_.log) options_.log(line);
  }

  const DaemonOptions options_;
  const std::unique_ptr<v1::WorkerService::Stub> stub_;
  v1::WorkerInfo info_;
  std::unique_ptr<CacheFolder> cache_;
  std::unique_ptr<Evaluator> evaluator_;
  std::unique_ptr<JobRunner> runner_;

  std::mutex mutex_;
  // By token.
  std::map<uint64_t, Held> held_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Daemon>> Daemon::Create(DaemonOptions options) {
  auto daemon = std::make_unique<GrpcDaemon>(std::move(options));
  RETURN_IF_ERROR(daemon->Prepare());
  return daemon;
}

}  // namespace elcano
