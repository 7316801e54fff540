// The database's tables, and their version.
#ifndef ELCANO_STORAGE_SCHEMA_H_
#define ELCANO_STORAGE_SCHEMA_H_

#include "absl/status/status.h"
#include "storage/database.h"

namespace elcano {

// Brings an empty or older database up to date. One that is newer, or not Elcano's, is refused
// untouched.
absl::Status PrepareForWriting(Database& database);

// Refuses a database that is not up to date.
absl::Status PrepareForReading(Database& database);

}  // namespace elcano

#endif  // ELCANO_STORAGE_SCHEMA_H_
