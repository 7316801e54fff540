// A stand-in for a model's server, for tests.
#ifndef ELCANO_SERVER_LLM_SCRIPTED_ENDPOINT_H_
#define ELCANO_SERVER_LLM_SCRIPTED_ENDPOINT_H_

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/files.h"

namespace elcano {

// Serves HTTP on a free loopback port, from construction to destruction. Thread-safe.
class ScriptedEndpoint {
 public:
  struct Request {
    std::string path;
    // The names are in lower case.
    std::map<std::string, std::string> headers;
    std::string body;
  };

  struct Response {
    // 0 closes the connection without a response.
    int status = 200;
    std::map<std::string, std::string> headers;
    std::string body;
  };

  // `index` counts requests from 0. Each has a thread of its own, so the script may block.
  using Script = std::function<Response(const Request&, int index)>;

  explicit ScriptedEndpoint(Script script);
  // Waits for the script's calls to return.
  ~ScriptedEndpoint();

  // For --base-url. It ends in /v1.
  std::string url() const { return url_; }

  // All that have arrived, answered or not, in order.
  std::vector<Request> requests() const;

  // A chat completion that reports 100 input tokens and 20 output tokens.
  static Response Chat(std::string_view content);

 private:
  struct Connection {
    Descriptor socket;
    std::atomic<bool> served = false;
    std::jthread thread;
  };

  void Accept();
  void Serve(int socket);

  const Script script_;
  const Descriptor listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::list<Connection> connections_;
  std::thread acceptor_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_LLM_SCRIPTED_ENDPOINT_H_
