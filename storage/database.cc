#include "storage/database.h"

#include <sqlite3.h>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"

namespace elcano {
namespace {

constexpr int kBusyTimeoutMs = 10'000;

int Bind(sqlite3_stmt* statement, int index, const Database::Argument& argument) {
  // A null pointer would bind NULL, where an empty value is meant.
  const auto data = [](std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); };
  return std::visit(
      absl::Overload{[&](std::nullopt_t) { return sqlite3_bind_null(statement, index); },
                     [&](int64_t value) { return sqlite3_bind_int64(statement, index, value); },
                     [&](double value) { return sqlite3_bind_double(statement, index, value); },
                     [&](std::string_view text) {
                       return sqlite3_bind_text64(statement, index, data(text), text.size(),
                                                  SQLITE_STATIC, SQLITE_UTF8);
                     },
                     [&](Database::Blob blob) {
                       return sqlite3_bind_blob64(statement, index, data(blob.bytes),
                                                  blob.bytes.size(), SQLITE_STATIC);
                     }},
      argument);
}

}  // namespace

int64_t Database::Row::Int(int column) const { return sqlite3_column_int64(statement_, column); }

double Database::Row::Real(int column) const { return sqlite3_column_double(statement_, column); }

std::string_view Database::Row::Bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

absl::StatusOr<std::unique_ptr<Database>> Database::Open(const std::string& path, bool read_only) {
  sqlite3* connection = nullptr;
  const int flags = read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int code = sqlite3_open_v2(path.c_str(), &connection, flags, nullptr);
  std::unique_ptr<Database> database(new Database(connection, path));
  if (!database->Check(code)) return database->status_;
  sqlite3_busy_timeout(connection, kBusyTimeoutMs);
  return database;
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

void Database::Run(const char* sql, Arguments arguments,
                   const std::function<void(const Row&)>& on_row) {
  if (sqlite3_get_autocommit(connection_)) RunScript("BEGIN");
  if (!status_.ok()) return;
  sqlite3_stmt*& cached = statements_[sql];
  if (cached == nullptr && !Check(sqlite3_prepare_v2(connection_, sql, -1, &cached, nullptr))) {
    return;
  }
  sqlite3_stmt* const statement = cached;
  int index = 0;
  for (const Argument& argument : arguments) Check(Bind(statement, ++index, argument));
  while (status_.ok()) {
    const int code = sqlite3_step(statement);
    if (code == SQLITE_DONE || (code != SQLITE_ROW && !Check(code))) break;
    if (on_row) on_row(Row(statement));
  }
  sqlite3_reset(statement);
  sqlite3_clear_bindings(statement);
}

void Database::RunScript(const std::string& sql) {
  if (status_.ok()) Check(sqlite3_exec(connection_, sql.c_str(), nullptr, nullptr, nullptr));
}

absl::Status Database::Commit() {
  if (!sqlite3_get_autocommit(connection_)) RunScript("COMMIT");
  return status_;
}

void Database::Fail(absl::StatusCode code, std::string_view cause) {
  status_.Update(absl::Status(code, absl::StrCat(path_, ": ", cause)));
}

int64_t Database::changes() const { return sqlite3_total_changes64(connection_); }

bool Database::Check(int code) {
  if (code == SQLITE_OK) return true;
  const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
  Fail(damaged ? absl::StatusCode::kDataLoss : absl::StatusCode::kInternal,
       sqlite3_errmsg(connection_));
  return false;
}

}  // namespace elcano
