#include "server/rpc/server.h"

#include <unistd.h>

#include <climits>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "re2/re2.h"
#include "server/coordinator.h"
#include "server/rpc/certificate.h"
#include "server/rpc/services.h"

namespace elcano {
namespace {

using Mode = ServerOptions::Mode;

constexpr size_t kTokenBytes = 32;

struct Address {
  std::string host;
  int port = 0;
};

absl::StatusOr<Address> ParseAddress(const std::string& text) {
  Address address;
  if (!RE2::FullMatch(text, R"((\[[0-9a-fA-F:.]+\]|[\w.-]+):(\d{1,5}))", &address.host,
                      &address.port) ||
      address.port > 65535) {
    return absl::InvalidArgumentError(
        absl::StrCat("`", text, "` is not HOST:PORT, as in 127.0.0.1:7411 or 0.0.0.0:7411"));
  }
  return address;
}

bool IsLoopback(const std::string& host) {
  return RE2::FullMatch(host, R"(localhost|127(\.\d+){3}|\[::1\])");
}

// What others call the host that is listened on.
std::string PublicHost(const std::string& host) {
  if (host != "0.0.0.0" && host != "[::]") return host;
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

// Tokens outlast a restart. To replace one, remove its file.
v1::Connection EarlierOrNew(const fs::path& file) {
  v1::Connection connection = ReadConnection(file).value_or(v1::Connection());
  if (connection.token().empty()) connection.set_token(RandomHex(kTokenBytes));
  return connection;
}

class GrpcServer final : public Server {
 public:
  ~GrpcServer() override {
    if (runtime_ != nullptr) runtime_->Stop();
    if (server_ != nullptr)
      server_->Shutdown(std::chrono::system_clock::now() + std::chrono::seconds(1));
  }

  absl::Status Open(const ServerOptions& options) {
    const bool shared = options.mode == Mode::kServe || options.mode == Mode::kRun;
    ASSIGN_OR_RETURN(const Address address, ParseAddress(options.listen));
    RETURN_IF_ERROR(StartRuntime(options, /*live=*/shared || options.mode == Mode::kPrivate));

    const StateFolder& state = options.state;
    client_ = EarlierOrNew(shared ? state.client_file() : "");
    worker_ = EarlierOrNew(shared ? state.worker_file() : "");
    TlsIdentity identity;
    if (!IsLoopback(address.host)) {
      ASSIGN_OR_RETURN(identity, LoadOrCreateIdentity(state.tls_file()));
    }
    int port = 0;
    if (const auto earlier = ParseAddress(worker_.address()); earlier.ok() && address.port == 0) {
      port = Listen({address.host, earlier->port}, identity);
    }
    if (port == 0) port = Listen(address, identity);
    if (port == 0) {
      return absl::UnavailableError(absl::StrCat(
          "cannot listen on ", options.listen, ": the port is taken, or the host is not this one"));
    }
    for (v1::Connection* connection : {&client_, &worker_}) {
      connection->set_address(absl::StrCat(PublicHost(address.host), ":", port));
      connection->set_certificate(identity.certificate);
    }
    if (!shared) return absl::OkStatus();
    RETURN_IF_ERROR(WriteConnection(state.worker_file(), worker_));
    return WriteConnection(state.client_file(), client_);
  }

  const v1::Connection& client_connection() const override { return client_; }
  const v1::Connection& worker_connection() const override { return worker_; }
  const std::vector<std::string>& offers() const override { return offers_; }
  absl::Status status() const override { return runtime_->status(); }

 private:
  absl::Status StartRuntime(const ServerOptions& options, bool live) {
    std::random_device device;
    ASSIGN_OR_RETURN(ModelSet models, CreateModels(options.models, options.keys));
    for (const auto& [name, cards] : models.offers) offers_.push_back(name);
    CoordinatorOptions settings = {.models = std::move(models.offers),
                                   .keys = options.keys,
                                   .single_run = live && options.mode != Mode::kServe,
                                   .entropy = uint64_t{device()} << 32 | device()};
    if (options.mode == Mode::kQuery) {
      ASSIGN_OR_RETURN(store_, Store::OpenReadOnly(options.state.database()));
    } else if (options.mode == Mode::kPrivate) {
      // SQLite's temporary database, which it unlinks as soon as it is open.
      ASSIGN_OR_RETURN(store_, Store::Open(""));
    } else {
      ASSIGN_OR_RETURN(lock_, options.state.Lock());
      ASSIGN_OR_RETURN(store_, Store::Open(options.state.database()));
    }
    coordinator_ = std::make_unique<Coordinator>(*store_, std::move(settings));
    runtime_ =
        std::make_unique<Runtime>(*coordinator_, std::move(models.models), /*advances=*/live);
    if (options.mode != Mode::kServe) return absl::OkStatus();
    return runtime_->Call([](Coordinator& coordinator) {
      coordinator.ResumeAll();
      return absl::OkStatus();
    });
  }

  // Returns the port, or 0 if it cannot be had.
  int Listen(const Address& address, const TlsIdentity& identity) {
    std::shared_ptr<grpc::ServerCredentials> credentials = grpc::InsecureServerCredentials();
    if (!identity.certificate.empty()) {
      grpc::SslServerCredentialsOptions tls;
      tls.pem_key_cert_pairs.push_back({identity.private_key, identity.certificate});
      credentials = grpc::SslServerCredentials(tls);
    }
    // A service belongs to one server, even to one that failed to start.
    client_service_ = MakeClientService(*runtime_, client_.token());
    worker_service_ = MakeWorkerService(*runtime_, worker_.token());
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(absl::StrCat(address.host, ":", address.port), credentials, &port);
    // Otherwise a second coordinator could take the same port, and half of the connections.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.RegisterService(client_service_.get());
    builder.RegisterService(worker_service_.get());
    server_ = builder.BuildAndStart();
    return server_ == nullptr ? 0 : port;
  }

  Descriptor lock_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Coordinator> coordinator_;
  std::unique_ptr<Runtime> runtime_;
  std::vector<std::string> offers_;
  v1::Connection client_;
  v1::Connection worker_;
  std::unique_ptr<grpc::Service> client_service_;
  std::unique_ptr<grpc::Service> worker_service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = std::make_unique<GrpcServer>();
  RETURN_IF_ERROR(server->Open(options));
  return server;
}

}  // namespace elcano
