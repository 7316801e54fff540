#include <cstdlib>
#include <latch>
#include <thread>
#include <tuple>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/random.h"
#include "base/testing.h"
#include "base/text.h"
#include "server/llm/http.h"
#include "server/llm/openai.h"
#include "server/llm/providers.h"
#include "server/llm/retry.h"
#include "server/llm/scripted_endpoint.h"

namespace elcano {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::Not;
using Code = absl::StatusCode;
using Request = ScriptedEndpoint::Request;
using Response = ScriptedEndpoint::Response;

constexpr char kKey[] = "test-key-0123456789";

Keys WithKey(const std::string& key = kKey) { return Keys({{"OPENAI_API_KEY", key}}); }

TEST(Keys, AreTakenFromTheEnvironment) {
  static char entry[] = "GEMINI_API_KEY= made-up-key\r\n";
  putenv(entry);
  EXPECT_EQ(Keys::TakeFromEnvironment().Get("GEMINI_API_KEY"), "made-up-key");
  EXPECT_EQ(getenv("GEMINI_API_KEY"), nullptr);
  EXPECT_THAT(std::string(entry, sizeof entry), Not(HasSubstr("made-up")));
}

TEST(Keys, AreFoundAndRedactedUnlessPlaceholders) {
  const Keys keys({{"A", "12345678"}, {"B", "1234567890"}, {"C", "none"}});
  EXPECT_EQ(keys.FindIn("x12345678x"), "A");
  EXPECT_EQ(keys.FindIn("none"), std::nullopt);
  EXPECT_EQ(keys.Redact("1234567890 12345678 none"), "B A none");
}

absl::StatusOr<Reply> Read(int status, const std::string& body) {
  return ReadChatResponse({.status = status, .body = body}, WithKey());
}

TEST(ReadChatResponse, NamesDefectsAndCountsTheirTokens) {
  const std::pair<const char*, const char*> rows[] = {
      {R"("message": {"content": null})", "empty"},
      {R"("message": {"content": " ", "reasoning_content": "hm"})", "empty"},
      {R"("message": {"refusal": "No."})", "refused: No"},
      {R"("message": {"content": "x"}, "finish_reason": "length")", "cut short"},
      {R"("finish_reason": "content_filter")", "content filter"}};
  for (const auto& [choice, defect] : rows) {
    ASSERT_OK_AND_ASSIGN(
        const Reply reply,
        Read(200, absl::StrCat(R"({"usage": {"prompt_tokens": 7, "completion_tokens": 9},)",
                               R"("choices": [{)", choice, "}]}")));
    EXPECT_THAT(reply.defect, HasSubstr(defect));
    EXPECT_EQ(reply.input_tokens, 7);
    EXPECT_EQ(reply.output_tokens, 9);
  }
}

TEST(ReadChatResponse, JoinsTextParts) {
  ASSERT_OK_AND_ASSIGN(const Reply reply, Read(200, R"({"error": null, "choices": [{"message":
      {"content": [{"type": "thinking", "text": "a"}, {"type": "text", "text": "b"},
                   {"type": "text", "text": "c"}]}}]})"));
  EXPECT_EQ(reply.text, "bc");
  EXPECT_EQ(reply.defect, "");
}

TEST(ReadChatResponse, OverflowFailsOneCandidateOnly) {
  const std::pair<int, const char*> rows[] = {
      {400, R"({"error": {"code": "context_length_exceeded"}})"},
      {500, R"({"error": {"code": 500, "type": "exceed_context_size_error"}})"},
      {400, R"({"object": "error", "message": "This model's maximum context length is 8"})"},
      {413, "<html>"}};
  for (const auto& [status, body] : rows) {
    EXPECT_THAT(Read(status, body).value_or(Reply()).defect, HasSubstr("too long")) << body;
  }
}

TEST(ReadChatResponse, ClassifiesErrorsByBodyAndThenStatus) {
  const std::tuple<int, const char*, Code, const char*> rows[] = {
      {429, R"({"error": {"code": "insufficient_quota"}})", Code::kResourceExhausted, "credit"},
      {401, R"({"error": {"message": "Bad\nkey."}})", Code::kUnauthenticated, "Bad key. Set"},
      {200, R"({"error": {"code": 401}})", Code::kUnauthenticated, "OPENAI_API_KEY"},
      {403, R"([{"error": {"message": "denied"}}])", Code::kPermissionDenied, "403: denied"},
      {404, R"({"detail": "Not Found"})", Code::kNotFound, "404: Not Found"},
      {400, R"({"error": "odd"})", Code::kFailedPrecondition, "400: odd"},
      {408, "", Code::kUnavailable, "408"},
      {409, "", Code::kUnavailable, "409"},
      {429, R"({"error": {"code": "rate_limit_exceeded"}})", Code::kUnavailable, "429"},
      {503, "\x1b[2J", Code::kUnavailable, "\\x1b[2J"},
      {200, R"({"error": {"message": "busy"}})", Code::kUnavailable, "busy"},
      {200, R"({"choices": [{"message": {"cont)", Code::kUnavailable, "not a chat completion"},
      {200, R"({"choices": []})", Code::kUnavailable, "not a chat completion"}};
  for (const auto& [status, body, code, text] : rows) {
    EXPECT_THAT(Read(status, body), IsError(code, text)) << body;
  }
}

TEST(ReadChatResponse, RedactsBeforeAbridging) {
  EXPECT_EQ(Read(200, ScriptedEndpoint::Chat(kKey).body).value().text, "OPENAI_API_KEY");
  for (size_t before = 225; before < 255; ++before) {
    const std::string body = std::string(before, 'x') + kKey + std::string(1000, 'x');
    EXPECT_THAT(Read(401, body).status().ToString(), Not(HasSubstr("test-")));
  }
}

TEST(ReadChatResponse, SurvivesDamagedBodies) {
  const std::string pieces[] = {"null", "[]", "{}", "1e99", "-1", "\"", "\xFF", "\\ud800", kKey};
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string body = ScriptedEndpoint::Chat("some text").body;
    const size_t at = random.Index(body.size());
    const size_t length = random.Index(12);
    const auto reply = Read(200, body.replace(at, length, random.Pick(pieces)));
    const std::string text = reply.ok() ? reply->text + reply->defect : reply.status().ToString();
    ASSERT_EQ(text, ToUtf8(text));
    ASSERT_THAT(text, Not(HasSubstr(kKey)));
    ASSERT_TRUE(reply.ok() ? reply->input_tokens >= 0 : absl::IsUnavailable(reply.status()));
  }
  EXPECT_FALSE(Read(200, std::string(100'000, '[') + std::string(100'000, ']')).ok());
}

class RetryTest : public testing::Test {
 protected:
  absl::StatusOr<Reply> Call() { return model_->Call({}, {}); }

  Attempt outcome_ = {absl::UnavailableError("down")};
  absl::Time now_ = absl::UnixEpoch();
  std::vector<double> waits_;
  const std::unique_ptr<Model> model_ =
      WithRetries([this](const Prompt&, const std::stop_token&) { return outcome_; },
                  {.now = [this] { return now_; },
                   .sleep =
                       [this](absl::Duration wait, const std::stop_token&) {
                         waits_.push_back(absl::ToDoubleSeconds(wait));
                         now_ += wait;
                         return true;
                       }});
};

auto About(double least) { return AllOf(Ge(least), Le(least * 1.25)); }

TEST_F(RetryTest, GivesUpSoonBeforeTheFirstReply) {
  EXPECT_THAT(Call(), IsError(Code::kUnavailable, "down. Gave up after 6 attempts"));
  EXPECT_THAT(waits_, ElementsAre(About(0.5), About(1), About(2), About(4), About(8)));
}

TEST_F(RetryTest, PersistsForAnHourAfterIt) {
  outcome_ = {Reply()};
  ASSERT_OK(Call());
  outcome_ = {absl::UnavailableError("down"), {{"retry-after", "0"}}};
  EXPECT_THAT(Call(), IsError(Code::kUnavailable, "resume when"));
  EXPECT_THAT(absl::ToUnixSeconds(now_), AllOf(Ge(3600), Le(3700)));
  EXPECT_LT(waits_.size(), 500);
}

TEST_F(RetryTest, NeverRepeatsWhatCannotPass) {
  outcome_ = {absl::UnauthenticatedError("key")};
  EXPECT_THAT(Call(), IsError(Code::kUnauthenticated, "key"));
  EXPECT_TRUE(waits_.empty());
}

TEST_F(RetryTest, WaitsAsAskedWithinACap) {
  const std::pair<std::map<std::string, std::string>, double> rows[] = {
      {{{"retry-after", "Thu, 01 Jan 1970 00:00:30 GMT"}}, 30},
      {{{"retry-after", "7"}}, 7},
      {{{"retry-after", "7"}, {"retry-after-ms", "2500"}}, 2.5},
      {{{"retry-after", "1e30"}}, 120},
      {{{"retry-after", "nan"}}, 0.5}};
  for (const auto& [headers, seconds] : rows) {
    outcome_.headers = headers;
    waits_.clear();
    EXPECT_FALSE(Call().ok());
    EXPECT_THAT(waits_.at(0), About(seconds));
  }
}

TEST(JoinUrl, KeepsSecretsOutOfWhatIsShown) {
  for (const char* base : {"http://localhost:1/v1", " HTTP://localhost:1/v1// ",
                           "http://u:p@localhost:1/v1/chat?key=k"}) {
    EXPECT_EQ(JoinUrl(base, "/chat").value_or(Url()).shown, "http://localhost:1/v1/chat");
  }
  for (const char* base : {"http://localhost", "http://127.1.2.3", "http://[::1]:1"}) {
    EXPECT_TRUE(JoinUrl(base, "/chat").value().loopback) << base;
  }
  for (const char* base : {"http://notlocalhost", "http://127.0.0.1.invalid"}) {
    EXPECT_FALSE(JoinUrl(base, "/chat").value().loopback) << base;
  }
}

TEST(CreateModel, NamesWhatIsWrong) {
  const std::tuple<ModelOptions, const char*, const char*> rows[] = {
      {{"gpt"}, kKey, "Write openai/gpt"},
      {{"openai/"}, kKey, "no model is named"},
      {{"openai/m"}, " ", "OPENAI_API_KEY is not set"},
      {{"openai/m"}, "key\r\nX-More: 1", "line break"},
      {{"openai/m", "localhost:8000"}, "", "must begin with http"},
      {{"openai/m", "file:///x"}, "", "must begin with http"},
      {{"openai/m", "http://user:12/hidden@localhost"}, "", "percent-encode"},
      {{"openai/m", "http://user:hidden@local host"}, "", "--base-url is not a URL"}};
  for (const auto& [options, key, text] : rows) {
    const absl::Status status = CreateModel(options, WithKey(key)).status();
    EXPECT_THAT(status, IsError(Code::kInvalidArgument, text));
    EXPECT_THAT(status.ToString(), Not(HasSubstr("hidden")));
  }
}

absl::StatusOr<Reply> Ask(const std::string& url, const Keys& keys,
                          const CallContext& context = {}) {
  ASSIGN_OR_RETURN(const auto model, CreateModel({"openai/org/m", url}, keys));
  return model->Call({"be brief", "say \"hi\"\xFF"}, context);
}

Response Hello(const Request&, int) { return ScriptedEndpoint::Chat("hi"); }

TEST(OpenAi, SendsOneRequestWithNothingExtra) {
  const ScriptedEndpoint endpoint(Hello);
  ASSERT_OK_AND_ASSIGN(const Reply reply, Ask(endpoint.url() + "/", WithKey()));
  EXPECT_EQ(reply.text, "hi");
  EXPECT_EQ(reply.output_tokens, 20);
  ASSERT_OK(Ask(endpoint.url(), Keys()));
  const std::vector<Request> requests = endpoint.requests();
  ASSERT_EQ(requests.size(), 2);
  EXPECT_EQ(requests[0].path, "/v1/chat/completions");
  EXPECT_EQ(requests[0].headers.at("authorization"), absl::StrCat("Bearer ", kKey));
  EXPECT_EQ(requests[0].body, R"({"messages":[{"content":"be brief","role":"system"},)"
                              R"({"content":"say \"hi\")"
                              "\uFFFD"
                              R"(","role":"user"}],"model":"org/m"})");
  EXPECT_FALSE(requests[1].headers.contains("authorization"));
}

TEST(OpenAi, RetriesUntilThereIsAReply) {
  const ScriptedEndpoint endpoint([](const Request& request, int index) {
    if (index == 0) return Response{.status = 0};
    if (index == 1) return Response{429, {{"Retry-After", "0"}}, kKey};
    return Hello(request, index);
  });
  std::vector<std::string> notes;
  EXPECT_OK(Ask(endpoint.url(), WithKey(),
                {.on_retry = [&](const std::string& note) { notes.push_back(note); }}));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("trying again"), HasSubstr("HTTP 429: OPENAI_API_KEY")));
}

TEST(OpenAi, FollowsNoRedirect) {
  const ScriptedEndpoint other(Hello);
  const ScriptedEndpoint endpoint(
      [&](const Request&, int) { return Response{307, {{"Location", other.url()}}}; });
  EXPECT_THAT(Ask(endpoint.url(), WithKey()), IsError(Code::kFailedPrecondition, "Redirects"));
  EXPECT_TRUE(other.requests().empty());
}

TEST(OpenAi, HidesCredentialsInTheUrlEvenWhenEchoed) {
  const ScriptedEndpoint endpoint([](const Request& request, int) {
    return Response{.status = 401,
                    .body = request.path + " " + request.headers.at("authorization")};
  });
  const std::string url = absl::StrReplaceAll(endpoint.url(), {{"//", "//me:password@"}});
  EXPECT_THAT(Ask(url + "?key=query-secret", Keys()),
              IsError(Code::kUnauthenticated,
                      endpoint.url() + "/chat/completions: HTTP 401: /v1/chat/completions"
                                       "?key=BASE_URL_SECRET Basic BASE_URL_SECRET."));
}

TEST(OpenAi, StopsWhileTheServerIsSilent) {
  std::stop_source stop;
  std::latch returned(1);
  const ScriptedEndpoint endpoint([&](const Request& request, int index) {
    stop.request_stop();
    returned.wait();
    return Hello(request, index);
  });
  EXPECT_THAT(Ask(endpoint.url(), Keys(), {stop.get_token()}), IsError(Code::kCancelled, ""));
  returned.count_down();
}

TEST(OpenAi, CallsOverlap) {
  std::latch all_arrived(4);
  const ScriptedEndpoint endpoint([&](const Request& request, int index) {
    all_arrived.arrive_and_wait();
    return Hello(request, index);
  });
  ASSERT_OK_AND_ASSIGN(const auto model, CreateModel({"openai/m", endpoint.url()}, Keys()));
  std::jthread callers[4];
  for (std::jthread& caller : callers)
    caller = std::jthread([&] { EXPECT_OK(model->Call({}, {})); });
}

TEST(HttpPost, BoundsTheResponse) {
  const ScriptedEndpoint endpoint([](const Request&, int) {
    return Response{.body = std::string(kMaxResponseBytes + 1, ' ')};
  });
  EXPECT_THAT(HttpPost({JoinUrl(endpoint.url(), "/x").value()}, {}),
              IsError(Code::kUnavailable, "larger than 8 MiB"));
}

TEST(HttpPost, UsesTheProxyExceptForThisMachine) {
  const ScriptedEndpoint proxy(Hello);
  const ScriptedEndpoint endpoint(Hello);
  setenv("http_proxy", absl::StrReplaceAll(proxy.url(), {{"/v1", ""}}).c_str(), 1);
  const absl::Cleanup restore = [] { unsetenv("http_proxy"); };
  Url url = JoinUrl(endpoint.url(), "/x").value();
  EXPECT_OK(HttpPost({url}, {}));
  EXPECT_TRUE(proxy.requests().empty());
  url.loopback = false;
  EXPECT_OK(HttpPost({url}, {}));
  EXPECT_EQ(proxy.requests().at(0).path, url.full);
}

}  // namespace
}  // namespace elcano
