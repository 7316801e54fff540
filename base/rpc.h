// What both ends of a gRPC call agree on.
#ifndef ELCANO_BASE_RPC_H_
#define ELCANO_BASE_RPC_H_

#include <string>

#include "absl/status/status.h"
#include "base/files.h"
#include "base/text.h"
#include "grpcpp/support/status.h"

namespace elcano {

inline constexpr char kCredentialKey[] = "authorization";
inline std::string Credential(const std::string& token) { return "Bearer " + token; }

// The largest file, and room for the rest of its message.
inline constexpr int kMaxMessageBytes = kMaxFileBytes + (1 << 20);

// The two libraries share their codes.
inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

inline grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, and gRPC drops calls whose headers pass 8 KiB.
  return {static_cast<grpc::StatusCode>(status.code()), Abridge(status.message(), 2000)};
}

}  // namespace elcano

#endif  // ELCANO_BASE_RPC_H_
