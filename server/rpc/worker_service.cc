#include "base/status_macros.h"
#include "elcano/v1/worker_service.grpc.pb.h"
#include "server/coordinator.h"
#include "server/rpc/services.h"

namespace elcano {
namespace {

constexpr int kMaxSlots = 65536;

// The callback API, so that a waiting worker costs no thread.
class WorkerService final : public v1::WorkerService::CallbackService {
 public:
  WorkerService(Runtime& runtime, std::string token)
      : runtime_(runtime), token_(std::move(token)) {}

 private:
  using Call = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  Reactor* LeaseJob(Call* call, const v1::LeaseJobRequest* request,
                    v1::LeaseJobResponse* response) override {
    Reactor* const reactor = call->DefaultReactor();
    if (const absl::Status status = Admit(*call, &request->worker()); !status.ok()) {
      reactor->Finish(ToGrpc(status));
    } else {
      runtime_.AwaitJob({.worker = &request->worker(),
                         .response = response,
                         .abandoned = [call] { return call->IsCancelled(); },
                         .done = Finisher(reactor)});
    }
    return reactor;
  }

  Reactor* Heartbeat(Call* call, const v1::HeartbeatRequest* request,
                     v1::HeartbeatResponse* response) override {
    return Serve(call, &request->worker(), [=](Coordinator& coordinator) {
      *response = coordinator.Heartbeat(*request);
      return absl::OkStatus();
    });
  }

  Reactor* CompleteJob(Call* call, const v1::CompleteJobRequest* request,
                       v1::CompleteJobResponse*) override {
    return Serve(call, nullptr, [=](Coordinator& coordinator) {
      coordinator.Complete(*request);
      return absl::OkStatus();
    });
  }

  Reactor* GetFile(Call* call, const v1::GetFileRequest* request,
                   v1::GetFileResponse* response) override {
    return Serve(call, nullptr, [=](Coordinator& coordinator) {
      std::optional<std::string> content = coordinator.store().File(request->digest());
      if (!content) return absl::NotFoundError("no experiment has the file " + request->digest());
      response->set_content(*std::move(content));
      return absl::OkStatus();
    });
  }

  static Runtime::Done Finisher(Reactor* reactor) {
    return [reactor](const absl::Status& status) { reactor->Finish(ToGrpc(status)); };
  }

  absl::Status Admit(const Call& call, const v1::WorkerInfo* worker) const {
    RETURN_IF_ERROR(Authenticate(call, token_, "worker.json"));
    if (worker != nullptr &&
        (worker->id().empty() || worker->slots() < 1 || worker->slots() > kMaxSlots)) {
      return absl::InvalidArgumentError("a worker has an id, and 1 to 65536 slots");
    }
    return absl::OkStatus();
  }

  Reactor* Serve(Call* call, const v1::WorkerInfo* worker, Runtime::Work work) {
    Reactor* const reactor = call->DefaultReactor();
    if (const absl::Status status = Admit(*call, worker); !status.ok()) {
      reactor->Finish(ToGrpc(status));
    } else {
      runtime_.Post(std::move(work), Finisher(reactor));
    }
    return reactor;
  }

  Runtime& runtime_;
  const std::string token_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorkerService(Runtime& runtime, std::string token) {
  return std::make_unique<WorkerService>(runtime, std::move(token));
}

}  // namespace elcano
