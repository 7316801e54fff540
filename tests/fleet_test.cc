// `serve`, `worker` processes and `submit`, over real gRPC.
#include <algorithm>
#include <csignal>
#include <future>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "elcano/v1/client_service.pb.h"
#include "elcano/v1/worker_service.pb.h"
#include "grpcpp/generic/generic_stub.h"
#include "server/llm/scripted_endpoint.h"
#include "server/rpc/state_folder.h"
#include "tests/fixture.h"
#include "workers/channel.h"

namespace elcano {
namespace {

using ::testing::HasSubstr;

class FleetTest : public ElcanoTest {
 protected:
  std::unique_ptr<Child> Serve(Words flags = {}) {
    flags.insert(flags.begin(), "serve");
    std::unique_ptr<Child> server = Start(flags);
    EXPECT_TRUE(Eventually(
        [&] { return Elcano({"workers", "--connect", ".elcano/client.json"}).status == 0; }));
    return server;
  }

  std::unique_ptr<Child> Worker() {
    return Start({"worker", "--connect", ".elcano/worker.json", "--slots", "1"});
  }

  std::vector<v1::Worker> Workers() {
    std::vector<v1::Worker> workers;
    const std::string lines = Ok({"workers", "--json"});
    for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
      ParseJson(line, workers.emplace_back());
    }
    return workers;
  }

  static absl::StatusCode Probe(const v1::Connection& connection, const std::string& method) {
    return Send(connection, method, "").status().code();
  }

  // Takes and gives serialized messages.
  static absl::StatusOr<std::string> Send(const v1::Connection& connection,
                                          const std::string& method, const std::string& bytes) {
    grpc::GenericStub stub(OpenChannel(connection));
    Call call(connection, absl::Seconds(30));
    grpc::Slice slice(bytes);
    const grpc::ByteBuffer request(&slice, 1);
    grpc::ByteBuffer response;
    std::promise<grpc::Status> status;
    stub.UnaryCall(call.context(), method, {}, &request, &response,
                   [&](const grpc::Status& result) { status.set_value(result); });
    RETURN_IF_ERROR(FromGrpc(status.get_future().get()));
    RETURN_IF_ERROR(FromGrpc(response.DumpToSingleSlice(&slice)));
    return std::string(slice.begin(), slice.end());
  }
};

TEST_F(FleetTest, TwoWorkersRunTwoExperimentsAgainstAModel) {
  const ScriptedEndpoint model([](const auto&, int index) -> ScriptedEndpoint::Response {
    if (index == 0) return {.status = 429, .headers = {{"retry-after-ms", "10"}}};
    if (index == 1) {
      return ScriptedEndpoint::Chat(
          "<<<<<<< SEARCH\ngain=0\n=======\nx=TUNE_INT(x, 1, 0, 4)\ngain=$((x * (6 - x)))\n"
          ">>>>>>> REPLACE\n");
    }
    return ScriptedEndpoint::Chat(absl::StrCat("```\ngain=-", index, "\n```"));
  });
  const auto server = Serve({"--model", "openai/scripted", "--base-url", model.url()});
  for (const char* file : {".elcano/client.json", ".elcano/worker.json"}) {
    EXPECT_EQ(fs::status(root() / file).permissions(), fs::perms{0600});
  }
  const auto one = Worker(), two = Worker();
  ASSERT_TRUE(Eventually([&] { return Workers().size() == 2; }));

  const char* const cases = "cases: {train: [a, b, c], validation: [v], test: [t]}";
  WriteExperiment("plain", "gain=TUNE_INT(g, 0, 0, 5)", cases);
  WriteExperiment("modelled", "gain=0", cases);
  EXPECT_THAT(Ok({"submit", "plain", "--candidates", "0"}), HasSubstr("--model openai/scripted"));
  Words submit = {"submit", "modelled", "--connect",       ".elcano/client.json",
                  "--wait", "--model",  "openai/scripted", "--candidates",
                  "1"};
  const auto result = Json<v1::Experiment>(submit);
  EXPECT_EQ(result.best().id(), 1);
  EXPECT_EQ(result.best().knobs().at("x").number_value(), 3);
  EXPECT_EQ(result.best().test().score(), 9);

  submit.back() = "3";
  Ok(submit);
  ASSERT_EQ(model.requests().size(), 4);
  EXPECT_THAT(model.requests().back().body, HasSubstr("TUNE_INT(x, 3, 0, 4)"));
  EXPECT_THAT(model.requests().back().body, HasSubstr("seen on a"));
  EXPECT_TRUE(
      Eventually([&] { return Json<v1::Experiment>({"status", "plain"}).best().score() == 5; }));
  for (const v1::Worker& worker : Workers()) EXPECT_GT(worker.finished_jobs(), 0);

  Ok({"export", "modelled", "--connect", ".elcano/client.json", "--out", "best"});
  EXPECT_EQ(Read("best/policy.sh"), Script("x=3\ngain=$((x * (6 - x)))"));
  for (Child* child : {one.get(), two.get(), server.get()}) {
    const Exit exit = child->Signal(SIGTERM);
    EXPECT_EQ(exit.status, 0) << exit.err;
  }
  EXPECT_EQ(Candidates("modelled").size(), 4) << "queries need no coordinator";
}

TEST_F(FleetTest, AnExperimentOutlivesItsCoordinatorAndAWorker) {
  auto server = Serve();
  auto doomed = Worker();
  WriteExperiment("e", "sleep 1; gain=TUNE_INT(g, 0, 0, 5)");
  const auto waiter = Start({"submit", "e", "--candidates", "0", "--wait", "--json"});
  ASSERT_TRUE(
      Eventually([&] { return std::ranges::any_of(Workers(), &v1::Worker::finished_jobs); }));

  const std::string connection = Read(".elcano/worker.json");
  server->Signal(SIGKILL);
  server = Serve();
  EXPECT_EQ(Read(".elcano/worker.json"), connection);
  ASSERT_TRUE(Eventually([&] { return Status().running_jobs() == 1; }));
  doomed->Signal(SIGKILL);
  const auto survivor = Worker();

  const Exit exit = waiter->Wait();
  EXPECT_EQ(exit.status, 0) << exit.err;
  const auto details = Json<v1::GetCandidateResponse>({"show", "0"});
  EXPECT_EQ(details.trials_size(), 6);
  for (const v1::Trial& trial : details.trials()) EXPECT_EQ(trial.search().score(), trial.point(0));
}

TEST_F(FleetTest, ControlsAnExperiment) {
  const auto server = Serve();
  WriteExperiment("e", "sleep 600; gain=0", "limits: {timeout: 1h}");
  Ok({"submit", "e"});
  EXPECT_THAT(Ok({"status"}), HasSubstr("a worker to connect"));
  EXPECT_EQ(Json<v1::Experiment>({"pause", "e"}).state(), v1::Experiment::PAUSED);
  const auto worker = Worker();
  ASSERT_TRUE(Eventually([&] { return Workers().size() == 1; }));
  EXPECT_EQ(Status().running_jobs(), 0);
  Ok({"resume", "e"});
  ASSERT_TRUE(Eventually([&] { return Status().running_jobs() == 1; }));
  EXPECT_EQ(Elcano({"delete", "e"}).status, 1);
  EXPECT_EQ(Json<v1::Experiment>({"cancel", "e"}).state(), v1::Experiment::CANCELLED);

  // The one slot is free again only if the job was really stopped.
  WriteExperiment("next", "gain=1");
  Ok({"submit", "next", "--candidates", "0", "--wait"});
  Ok({"delete", "e"});
  EXPECT_EQ(Elcano({"status", "e"}).status, 2);
  EXPECT_THAT(Elcano({"status", "caf\xE9"}).err, HasSubstr("no experiment named"));
}

TEST_F(FleetTest, EveryCallNeedsItsOwnServicesToken) {
  const auto server = Serve();
  const v1::Connection client = *ReadConnection(root() / ".elcano/client.json");
  const v1::Connection worker = *ReadConnection(root() / ".elcano/worker.json");
  v1::Connection stranger = client;
  stranger.set_token("wrong");
  for (const auto& [file, other] : {std::pair(v1::ListWorkersRequest::descriptor()->file(), worker),
                                    std::pair(v1::Lease::descriptor()->file(), client)}) {
    const google::protobuf::ServiceDescriptor& service = *file->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      const std::string method =
          absl::StrCat("/", service.full_name(), "/", service.method(i)->name());
      EXPECT_EQ(Probe(stranger, method), absl::StatusCode::kUnauthenticated) << method;
      EXPECT_EQ(Probe(other, method), absl::StatusCode::kUnauthenticated) << method;
    }
  }
  EXPECT_EQ(Probe(client, "/elcano.v1.ClientService/ListWorkers"), absl::StatusCode::kOk);
  EXPECT_EQ(*Send(stranger, "/grpc.health.v1.Health/Check", ""), "\x08\x01") << "SERVING";
  for (const std::string name : {"grpc.health.v1.Health", "elcano.v1.ClientService"}) {
    // Field 4 asks for the file that holds a symbol.
    const std::string request = std::string{'\x22', static_cast<char>(name.size())} + name;
    EXPECT_THAT(
        *Send(stranger, "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo", request),
        HasSubstr("proto3"))
        << name;
  }

  const Exit refused = Elcano({"worker", "--connect", ".elcano/client.json"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("worker.json"));
}

TEST_F(FleetTest, SpeaksOnlyTlsUnlessTheHostIsPlainlyLoopback) {
  // This is 127.0.0.1, in a spelling that Elcano does not take for loopback.
  const auto server = Serve({"--listen", "[::ffff:127.0.0.1]:0"});
  v1::Connection connection = *ReadConnection(root() / ".elcano/client.json");
  const auto worker = Worker();
  WriteExperiment("e", "gain=1");
  Ok({"submit", "e", "--candidates", "0", "--wait"});
  ASSERT_THAT(connection.certificate(), HasSubstr("BEGIN CERTIFICATE"));
  connection.clear_certificate();
  EXPECT_EQ(Probe(connection, "/elcano.v1.ClientService/ListWorkers"),
            absl::StatusCode::kUnavailable);
}

}  // namespace
}  // namespace elcano
