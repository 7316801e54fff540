// The folder that holds a coordinator's database and connection files.
#ifndef ELCANO_SERVER_RPC_STATE_FOLDER_H_
#define ELCANO_SERVER_RPC_STATE_FOLDER_H_

#include <string>

#include "absl/status/statusor.h"
#include "base/files.h"
#include "elcano/v1/connection.pb.h"

namespace elcano {

struct StateFolder {
  fs::path database() const { return path / "elcano.db"; }
  fs::path client_file() const { return path / "client.json"; }
  fs::path worker_file() const { return path / "worker.json"; }
  fs::path tls_file() const { return path / "tls.pem"; }

  // Creates the folder, for its user alone, and keeps other coordinators out of it until the
  // descriptor closes. Unavailable if one has it.
  absl::StatusOr<Descriptor> Lock() const;
  bool HasCoordinator() const;

  fs::path path;
};

absl::StatusOr<v1::Connection> ReadConnection(const fs::path& file);
absl::Status WriteConnection(const fs::path& file, const v1::Connection& connection);

}  // namespace elcano

#endif  // ELCANO_SERVER_RPC_STATE_FOLDER_H_
