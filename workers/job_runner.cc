#include "workers/job_runner.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/digest.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace elcano {
namespace {

constexpr size_t kExperimentsKept = 32;
constexpr size_t kSplits = 3;
// Besides one for each slot. Of small ones, which heats need again and again, several times more.
constexpr size_t kBuildsKept = 32;
constexpr size_t kSmallBuildBytes = size_t{4} << 20;
constexpr size_t kLargeBuildWeight = 8;
// The failures in a row that a worker blames on candidates, before it tries the seed again.
constexpr int kFailuresOnCredit = 4;
constexpr size_t kQuotedBytes = 300;
constexpr char kSeedFails[] = "the seed fails here too: ";

size_t WeighBuild(const TempFolder& build) {
  size_t bytes = 0;
  std::error_code error;
  for (fs::recursive_directory_iterator file(build.path(), error), end; file != end;
       file.increment(error)) {
    if (file->is_regular_file(error)) bytes += file->file_size(error);
  }
  return std::min(1 + bytes / kSmallBuildBytes, kLargeBuildWeight);
}

// Cases that `setup` gives determine scores as much as its tools do.
void FingerprintCases(v1::JobResult& result) {
  if (!result.has_cases()) return;
  DigestBuilder digest;
  for (const auto* split :
       {&result.cases().train(), &result.cases().validation(), &result.cases().test()}) {
    digest.Add(absl::StrCat(split->size()));
    for (const std::string& name : *split) digest.Add(name);
  }
  absl::StrAppend(result.mutable_fingerprint(), " (cases.json ", digest.Finish().substr(0, 16),
                  ")");
}

// The same job, with the seed in the candidate's place.
v1::Job ControlFor(v1::Job job, const v1::Harness& harness) {
  *job.mutable_sources() = harness.seed();
  job.clear_knob_variables();
  if (!job.build_key().empty()) job.set_build_key(job.harness_digest() + job.fingerprint());
  return job;
}

absl::Status Fault(std::string_view preface, const v1::Failure& failure) {
  return absl::FailedPreconditionError(
      absl::StrCat(preface, failure.message(), ": ", Abridge(failure.log(), kQuotedBytes)));
}

}  // namespace

JobRunner::JobRunner(const Evaluator& evaluator, const CacheFolder& cache, int slots, Cores cores)
    : evaluator_(evaluator),
      cache_(cache),
      cores_(std::move(cores)),
      harnesses_(kExperimentsKept),
      setups_(kExperimentsKept),
      scratches_(kExperimentsKept * kSplits),
      builds_((kBuildsKept + slots) * kLargeBuildWeight, WeighBuild) {}

absl::StatusOr<v1::JobResult> JobRunner::Run(const v1::Job& job, const std::stop_token& job_stop,
                                             const std::stop_token& worker_stop) {
  ASSIGN_OR_RETURN(const auto harness, harnesses_.Get(job.harness_digest(), job_stop, [&] {
    return FetchHarness(job.harness_digest(), worker_stop);
  }));
  if (job.kind() == v1::Job::SETUP) {
    ASSIGN_OR_RETURN(CacheFolder::Setup setup, SetUp(*harness, job_stop));
    return std::move(setup.result);
  }
  ASSIGN_OR_RETURN(const auto setup,
                   setups_.Get(harness->record.setup_key() + job.fingerprint(), job_stop,
                               [&] { return SetUpAsExpected(*harness, job, worker_stop); }));
  Ready ready = {*harness, *setup, job_stop};
  return job.kind() == v1::Job::HEAT ? RunHeat(ready, job) : RunOnCredit(ready, job);
}

absl::StatusOr<v1::JobResult> JobRunner::RunOnCredit(Ready& ready, const v1::Job& job) {
  const v1::ExperimentConfig& config = ready.harness.record.config();
  // Sharing all cores would hold up the experiment's heats.
  const bool noisy = std::ranges::any_of(config.objectives(), &v1::Objective::noisy);
  const v1::Step& step = job.kind() == v1::Job::VERIFY ? config.verify() : config.build();
  ASSIGN_OR_RETURN(const auto claim,
                   noisy ? cores_.Reserve(step.cpus(), ready.stop) : cores_.Share(ready.stop));
  ASSIGN_OR_RETURN(v1::JobResult result, RunSteps(ready, job));
  Credit& credits = *ready.harness.credit;
  std::atomic<int>& credit = job.kind() == v1::Job::VERIFY ? credits.verify : credits.cases;
  if (!result.has_failure()) {
    if (job.kind() != v1::Job::BUILD) credit = kFailuresOnCredit;
  } else if (job.seed_passes() && --credit < 0) {
    ASSIGN_OR_RETURN(const v1::JobResult control,
                     RunSteps(ready, ControlFor(job, ready.harness.record)));
    if (control.has_failure()) return Fault(kSeedFails, control.failure());
    if (job.kind() != v1::Job::BUILD) credit = kFailuresOnCredit;
  }
  return result;
}

// It needs no credit, as the seed runs in it.
absl::StatusOr<v1::JobResult> JobRunner::RunHeat(Ready& ready, const v1::Job& job) {
  const v1::ExperimentConfig& config = ready.harness.record.config();
  // All builds come first and are held, as one between two runs would cool the machine's caches. A
  // failed one fails again in its turn.
  for (v1::Job& build : config.has_build() ? RunnerJobs(job) : std::vector<v1::Job>()) {
    build.set_kind(v1::Job::BUILD);
    ASSIGN_OR_RETURN(const auto claim, cores_.Reserve(config.build().cpus(), ready.stop));
    RETURN_IF_ERROR(RunSteps(ready, build).status());
  }
  ASSIGN_OR_RETURN(
      const auto claim,
      cores_.Reserve(std::max(config.run().cpus(), config.score().cpus()), ready.stop));
  ASSIGN_OR_RETURN(v1::JobResult result, heats_.Run(config, job, [&](const v1::Job& run) {
    return RunSteps(ready, run);
  }));
  if (result.has_failure() && job.seed_passes()) return Fault(kSeedFails, result.failure());
  return result;
}

absl::StatusOr<v1::JobResult> JobRunner::RunSteps(Ready& ready, const v1::Job& job) {
  const Harness& harness = ready.harness;
  const std::stop_token& job_stop = ready.stop;
  ASSIGN_OR_RETURN(const auto scratch,
                   scratches_.Get(job.scratch_key(), job_stop, [&] { return cache_.NewFolder(); }));

  const v1::ExperimentConfig& config = harness.record.config();
  const auto call = [&](auto step, const TempFolder& build) -> absl::StatusOr<v1::JobResult> {
    ASSIGN_OR_RETURN(const TempFolder temp, cache_.NewFolder());
    const JobFolders folders = {.files = harness.files.path(),
                                .cache = ready.cache,
                                .scratch = scratch->path(),
                                .build = build.path(),
                                .temp = temp.path()};
    return (evaluator_.*step)({config, job, folders, job_stop});
  };

  // Without a `build` step the key is empty, and so is the folder.
  v1::JobResult built;
  Memo<TempFolder>::Handle& build = ready.builds[job.build_key()];
  if (build == nullptr) {
    const auto made = builds_.Get(job.build_key(), job_stop, [&]() -> absl::StatusOr<TempFolder> {
      ASSIGN_OR_RETURN(TempFolder folder, cache_.NewFolder());
      if (!config.has_build()) return folder;
      ASSIGN_OR_RETURN(built, call(&Evaluator::Build, folder));
      if (built.has_failure()) return absl::AbortedError("a failed build is not kept");
      return folder;
    });
    if (built.has_failure()) return built;
    ASSIGN_OR_RETURN(build, made);
  }
  switch (job.kind()) {
    case v1::Job::BUILD:
      return built;
    case v1::Job::CASE:
      return call(&Evaluator::RunCase, *build);
    case v1::Job::VERIFY:
      return call(&Evaluator::Verify, *build);
    default:
      return absl::UnimplementedError("this worker is too old for the coordinator's jobs");
  }
}

absl::StatusOr<JobRunner::Harness> JobRunner::FetchHarness(const std::string& digest,
                                                           const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(const std::string bytes, cache_.File(digest, stop));
  ASSIGN_OR_RETURN(TempFolder folder, cache_.NewFolder());
  Harness harness = {.files = std::move(folder)};
  if (!harness.record.ParseFromString(bytes)) return absl::DataLossError("a harness is malformed");
  for (const v1::FileRef& file : harness.record.files()) {
    if (!IsInnerPath(file.path())) {
      return absl::InvalidArgumentError(file.path() + " is outside the experiment's folder");
    }
    ASSIGN_OR_RETURN(const std::string content, cache_.File(file.digest(), stop));
    RETURN_IF_ERROR(
        WriteFile(harness.files.path() / file.path(), content, file.executable() ? 0755 : 0644));
  }
  return harness;
}

absl::StatusOr<CacheFolder::Setup> JobRunner::SetUp(const Harness& harness,
                                                    const std::stop_token& stop) const {
  const auto call = [&](auto step, const fs::path& cache) -> absl::StatusOr<v1::JobResult> {
    ASSIGN_OR_RETURN(const TempFolder empty, cache_.NewFolder());
    ASSIGN_OR_RETURN(const TempFolder temp, cache_.NewFolder());
    const JobFolders folders = {.files = harness.files.path(),
                                .cache = cache,
                                .scratch = empty.path(),
                                .build = empty.path(),
                                .temp = temp.path()};
    ASSIGN_OR_RETURN(const auto claim, cores_.Share(stop));
    // These steps have no sandbox, so they get a job with no candidate's files.
    ASSIGN_OR_RETURN(v1::JobResult result,
                     (evaluator_.*step)({harness.record.config(), v1::Job(), folders, stop}));
    FingerprintCases(result);
    return result;
  };
  return cache_.SetUp(
      harness.record.setup_key(),
      [&](const fs::path& cache) { return call(&Evaluator::SetUp, cache); },
      [&](const fs::path& cache) { return call(&Evaluator::Inspect, cache); }, stop);
}

absl::StatusOr<fs::path> JobRunner::SetUpAsExpected(const Harness& harness, const v1::Job& job,
                                                    const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(const CacheFolder::Setup setup, SetUp(harness, stop));
  const v1::JobResult& result = setup.result;
  if (result.has_failure()) return Fault("", result.failure());
  if (result.fingerprint() != job.fingerprint()) {
    return absl::FailedPreconditionError(absl::StrCat(
        "its fingerprint is `", Abridge(result.fingerprint(), kQuotedBytes),
        "`, and the scores so far are from `", Abridge(job.fingerprint(), kQuotedBytes),
        "`; restore the tools, or start a new experiment with --name"));
  }
  return setup.cache;
}

}  // namespace elcano
