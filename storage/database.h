// A thin layer over SQLite, in which the first error sticks.
#ifndef ELCANO_STORAGE_DATABASE_H_
#define ELCANO_STORAGE_DATABASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

struct sqlite3;
struct sqlite3_stmt;

namespace elcano {

// After an error, statements do nothing and yield no rows, and Commit returns that error. So
// callers check once, before they act on what they read or acknowledge what they wrote.
// Not thread-safe.
class Database {
 public:
  struct Blob {
    std::string_view bytes;
  };
  using Argument = std::variant<std::nullopt_t, int64_t, double, std::string_view, Blob>;
  using Arguments = std::initializer_list<Argument>;

  // Valid during the callback that receives it.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    int64_t Int(int column) const;
    double Real(int column) const;
    std::string_view Bytes(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path, bool read_only);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  // Rolls back what was not committed.
  ~Database();

  // Runs one statement, beginning a transaction if none is open. `sql` is a string literal.
  void Run(const char* sql, Arguments arguments = {},
           const std::function<void(const Row&)>& on_row = nullptr);

  // Runs statements as they are, in the open transaction or outside any.
  void RunScript(const std::string& sql);

  absl::Status Commit();

  // Makes this the error that sticks, unless there is one.
  void Fail(absl::StatusCode code, std::string_view cause);

  // Grows with every row written.
  int64_t changes() const;

 private:
  Database(sqlite3* connection, std::string path)
      : connection_(connection), path_(std::move(path)) {}
  bool Check(int code);

  sqlite3* connection_;
  std::string path_;
  absl::Status status_;
  absl::flat_hash_map<const void*, sqlite3_stmt*> statements_;
};

}  // namespace elcano

#endif  // ELCANO_STORAGE_DATABASE_H_
