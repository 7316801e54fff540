#ifndef ELCANO_SERVER_RPC_CERTIFICATE_H_
#define ELCANO_SERVER_RPC_CERTIFICATE_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"

namespace elcano {

// Both in PEM.
struct TlsIdentity {
  std::string private_key;
  std::string certificate;
};

// The self-signed identity in `file`, made on first use. Connection files carry the certificate, so
// it is issued to the fixed name `elcano` and holds under any host name or address.
absl::StatusOr<TlsIdentity> LoadOrCreateIdentity(const fs::path& file);

}  // namespace elcano

#endif  // ELCANO_SERVER_RPC_CERTIFICATE_H_
