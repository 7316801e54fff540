// The gRPC services. Each checks its own token on every call, and hands the rest to the Runtime.
#ifndef ELCANO_SERVER_RPC_SERVICES_H_
#define ELCANO_SERVER_RPC_SERVICES_H_

#include <memory>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "base/rpc.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/server_context.h"
#include "server/runtime.h"

namespace elcano {

std::unique_ptr<grpc::Service> MakeClientService(Runtime& runtime, std::string token);
std::unique_ptr<grpc::Service> MakeWorkerService(Runtime& runtime, std::string token);

// `file` is where the right token is to be found.
inline absl::Status Authenticate(const grpc::ServerContextBase& context, const std::string& token,
                                 const std::string& file) {
  const auto found = context.client_metadata().find(kCredentialKey);
  if (found != context.client_metadata().end() &&
      SecretsEqual({found->second.data(), found->second.size()}, Credential(token))) {
    return absl::OkStatus();
  }
  return absl::UnauthenticatedError("this call needs the token in the coordinator's " + file);
}

}  // namespace elcano

#endif  // ELCANO_SERVER_RPC_SERVICES_H_
