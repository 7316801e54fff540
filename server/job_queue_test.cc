#include "server/job_queue.h"

#include "base/testing.h"

namespace elcano {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class JobQueueTest : public ::testing::Test {
 protected:
  static v1::WorkerInfo Worker(const std::string& id, int slots = 1) {
    v1::WorkerInfo info;
    info.set_id(id);
    info.set_slots(slots);
    return info;
  }

  // The first letter of a job's id is its experiment.
  void Add(const std::string& id, const std::string& build = "", JobOrder order = {}) {
    const auto job = std::make_shared<v1::Job>();
    job->set_build_key(build);
    order.id = id;
    order.experiment = id.substr(0, 1);
    order.common = job;
    queue_->Add(std::move(order));
  }

  v1::Lease Lease(const v1::WorkerInfo& worker) {
    return queue_->Lease(worker, now_).value_or(v1::LeaseJobResponse()).lease();
  }

  v1::HeartbeatResponse Heartbeat(const v1::WorkerInfo& worker, const v1::Lease& lease) {
    v1::HeartbeatRequest request;
    *request.mutable_worker() = worker;
    *request.add_leases() = lease;
    return queue_->Heartbeat(request, now_);
  }

  bool Complete(const v1::WorkerInfo& worker, const v1::Lease& lease, const char* fault = "") {
    v1::CompleteJobRequest request;
    request.set_worker_id(worker.id());
    *request.mutable_lease() = lease;
    request.mutable_result()->set_worker_fault(fault);
    return queue_->Complete(request, now_).has_value();
  }

  void Wait(absl::Duration time) { queue_->Expire(now_ += time); }

  std::optional<JobQueue> queue_{std::in_place, 100};
  absl::Time now_ = absl::UnixEpoch();
  const v1::WorkerInfo one_ = Worker("one"), two_ = Worker("two");
};

TEST_F(JobQueueTest, ALeaseLastsWhileItIsRenewedAndAJobCountsOnce) {
  Add("a1");
  const v1::Lease first = Lease(one_);
  for (int i = 0; i < 5; ++i) {
    Wait(kLeaseTime / 2);
    EXPECT_THAT(Heartbeat(one_, first).revoked(), IsEmpty());
    EXPECT_EQ(Lease(two_).job_id(), "");
  }
  Wait(kLeaseTime * 1.1);
  const v1::Lease second = Lease(two_);
  EXPECT_EQ(second.job_id(), "a1");
  EXPECT_THAT(Heartbeat(one_, first).revoked(), SizeIs(1));
  EXPECT_TRUE(Complete(one_, first));
  EXPECT_THAT(Heartbeat(two_, second).revoked(), SizeIs(1));
  EXPECT_FALSE(Complete(two_, second));
  for (const v1::Worker& worker : queue_->workers()) EXPECT_EQ(worker.busy_slots(), 0);
}

TEST_F(JobQueueTest, ARestartLeavesAJobWithWhoeverIsFurthestOn) {
  Add("a1");
  const v1::Lease before = Lease(one_);
  queue_.emplace(9000);
  Add("a1");
  const v1::Lease after = Lease(two_);
  EXPECT_THAT(Heartbeat(one_, before).revoked(), IsEmpty());
  EXPECT_THAT(Heartbeat(two_, after).revoked(), SizeIs(1));
}

TEST_F(JobQueueTest, ALeavingWorkerHandsItsJobsBackAtOnce) {
  Add("a1");
  Lease(one_);
  v1::HeartbeatRequest farewell;
  *farewell.mutable_worker() = one_;
  farewell.set_leaving(true);
  queue_->Heartbeat(farewell, now_);
  EXPECT_EQ(Lease(two_).job_id(), "a1");
  EXPECT_EQ(queue_->slots(), 1);
}

TEST_F(JobQueueTest, ExperimentsTakeTurns) {
  for (const char* id : {"a1", "a2", "a3", "b1", "b2", "c1"}) Add(id);
  queue_->Hold("c", true);
  std::string order;
  for (int i = 0; i < 6; ++i) order += Lease(Worker("big", 6)).job_id();
  EXPECT_EQ(order, "a1b1a2b2a3");
}

TEST_F(JobQueueTest, JobsPreferTheWorkerWithTheirBuild) {
  Add("a1", "build");
  Complete(one_, Lease(one_));
  Add("a2", "build");
  Add("a3", "build");
  EXPECT_EQ(Lease(two_).job_id(), "") << "`one` is free, and has the build";
  EXPECT_EQ(Lease(one_).job_id(), "a2");
  EXPECT_EQ(Lease(two_).job_id(), "a3") << "but no slot idles for that";
}

TEST_F(JobQueueTest, AFaultSendsTheJobElsewhereAndThreeRestTheWorker) {
  Add("a1");
  for (int i = 0; i < 3; ++i) EXPECT_FALSE(Complete(one_, Lease(one_), "disk full"));
  EXPECT_EQ(Lease(one_).job_id(), "");
  EXPECT_THAT(queue_->Obstacle("a", now_), HasSubstr("one: disk full"));

  EXPECT_FALSE(Complete(two_, Lease(two_), "flaky"));
  Heartbeat(Worker("three"), {});
  EXPECT_EQ(Lease(two_).job_id(), "");
  EXPECT_EQ(Lease(Worker("three")).job_id(), "a1");
}

TEST_F(JobQueueTest, TheSeedFailsOnlyIfOtherWorkersAgree) {
  const auto fail_on = [&](const v1::WorkerInfo& worker) {
    v1::CompleteJobRequest request;
    request.set_worker_id(worker.id());
    *request.mutable_lease() = Lease(worker);
    EXPECT_EQ(request.lease().job_id(), "a1");
    request.mutable_result()->mutable_failure();
    return queue_->Complete(request, now_).has_value();
  };
  Add("a1");
  Heartbeat(two_, {});
  EXPECT_FALSE(fail_on(one_));
  EXPECT_EQ(Lease(one_).job_id(), "");
  EXPECT_TRUE(fail_on(two_));
}

TEST_F(JobQueueTest, JobsGoWhereTheirLabelsAre) {
  Add("a1", "", {.labels = {"arm"}});
  EXPECT_EQ(Lease(one_).job_id(), "");
  EXPECT_EQ(queue_->Obstacle("a", now_), "a worker labelled arm");
  v1::WorkerInfo arm = Worker("arm");
  arm.add_labels("arm");
  EXPECT_EQ(Lease(arm).job_id(), "a1");
}

TEST_F(JobQueueTest, AWideJobWaitsForItsSlotsAndIsNotOvertaken) {
  const v1::WorkerInfo worker = Worker("four", 4);
  Add("a1");
  Add("a2", "", {.cpus = 64});
  Add("a3");
  const v1::Lease narrow = Lease(worker);
  EXPECT_EQ(Lease(worker).job_id(), "");
  Complete(worker, narrow);
  EXPECT_EQ(Lease(worker).job_id(), "a2");
  EXPECT_EQ(queue_->workers()[0].busy_slots(), 4);
}

}  // namespace
}  // namespace elcano
