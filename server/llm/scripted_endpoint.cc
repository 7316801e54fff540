#include "server/llm/scripted_endpoint.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace elcano {
namespace {

bool ReadMore(int socket, std::string& data) {
  char buffer[1 << 14];
  const ssize_t count = TEMP_FAILURE_RETRY(read(socket, buffer, sizeof buffer));
  if (count > 0) data.append(buffer, count);
  return count > 0;
}

std::optional<ScriptedEndpoint::Request> ReadRequest(int socket) {
  std::string data;
  size_t end = 0;
  while ((end = data.find("\r\n\r\n")) == std::string::npos) {
    if (!ReadMore(socket, data)) return std::nullopt;
  }
  const std::vector<std::string> lines = absl::StrSplit(data.substr(0, end), "\r\n");
  const std::vector<std::string> words = absl::StrSplit(lines[0], ' ');
  if (words.size() != 3) return std::nullopt;
  ScriptedEndpoint::Request request{.path = words[1], .body = data.substr(end + 4)};
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::pair<std::string, std::string> header =
        absl::StrSplit(lines[i], absl::MaxSplits(':', 1));
    request.headers[absl::AsciiStrToLower(header.first)] =
        absl::StripAsciiWhitespace(header.second);
  }
  size_t length = 0;
  if (!absl::SimpleAtoi(request.headers["content-length"], &length)) return std::nullopt;
  while (request.body.size() < length) {
    if (!ReadMore(socket, request.body)) return std::nullopt;
  }
  return request;
}

void Send(int socket, ScriptedEndpoint::Response response) {
  response.headers.emplace("Content-Length", absl::StrCat(response.body.size()));
  std::string data = absl::StrCat("HTTP/1.1 ", response.status, " -\r\nConnection: close\r\n");
  for (const auto& [name, value] : response.headers)
    absl::StrAppend(&data, name, ": ", value, "\r\n");
  absl::StrAppend(&data, "\r\n", response.body);
  for (std::string_view rest = data; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;
    rest.remove_prefix(count);
  }
}

}  // namespace

ScriptedEndpoint::ScriptedEndpoint(Script script)
    : script_(std::move(script)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  PCHECK(bind(listener_.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  PCHECK(listen(listener_.get(), SOMAXCONN) == 0);
  PCHECK(getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port), "/v1");
  acceptor_ = std::thread([this] { Accept(); });
}

ScriptedEndpoint::~ScriptedEndpoint() {
  shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  for (const Connection& connection : connections_) shutdown(connection.socket.get(), SHUT_RDWR);
  connections_.clear();
}

std::vector<ScriptedEndpoint::Request> ScriptedEndpoint::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

ScriptedEndpoint::Response ScriptedEndpoint::Chat(std::string_view content) {
  nlohmann::json body;
  body["choices"][0] = {{"message", {{"role", "assistant"}, {"content", content}}},
                        {"finish_reason", "stop"}};
  body["usage"] = {{"prompt_tokens", 100}, {"completion_tokens", 20}};
  return {.headers = {{"Content-Type", "application/json"}}, .body = body.dump()};
}

void ScriptedEndpoint::Accept() {
  while (true) {
    const int socket = accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (socket < 0) return;
    connections_.remove_if([](const Connection& connection) { return connection.served.load(); });
    Connection& connection = connections_.emplace_back();
    connection.socket = Descriptor(socket);
    connection.thread = std::jthread([this, socket, &connection] {
      Serve(socket);
      shutdown(socket, SHUT_RDWR);
      connection.served = true;
    });
  }
}

void ScriptedEndpoint::Serve(int socket) {
  const std::optional<Request> request = ReadRequest(socket);
  if (!request) return;
  std::unique_lock lock(mutex_);
  const int index = requests_.size();
  requests_.push_back(*request);
  lock.unlock();
  if (Response response = script_(*request, index); response.status != 0) {
    Send(socket, std::move(response));
  }
}

}  // namespace elcano
