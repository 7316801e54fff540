#include "storage/store.h"

#include "base/files.h"
#include "base/testing.h"
#include "storage/database.h"

namespace elcano {
namespace {

using enum absl::StatusCode;
using ::testing::ElementsAre;
using ::testing::Field;
using ::testing::IsEmpty;

class StoreTest : public ::testing::Test {
 protected:
  History AddExperiment(const std::string& name) {
    v1::Experiment experiment;
    experiment.set_uid("uid of " + name);
    experiment.set_name(name);
    store_->PutExperiment(experiment);
    store_->MarkSubmitted(experiment.uid());
    return store_->HistoryOf(experiment.uid());
  }

  static v1::Candidate Candidate(int id, int length = 0) {
    v1::Candidate candidate;
    candidate.set_id(id);
    candidate.set_length(length);
    return candidate;
  }

  void Tamper(const std::string& sql) {
    store_.reset();
    ASSERT_OK_AND_ASSIGN(const auto database, Database::Open(path_, /*read_only=*/false));
    database->RunScript(sql);
    ASSERT_OK(database->Commit());
  }

  TempFolder folder_ = *TempFolder::Create();
  std::string path_ = folder_.path() / "elcano.db";
  std::unique_ptr<Store> store_ = *Store::Open(path_);
};

TEST_F(StoreTest, KeepsWhatWasCommittedAndNothingElse) {
  const std::string name = "it's'; DROP TABLE experiments; --";
  AddExperiment(name);
  const std::string digest = store_->PutFile(std::string("a\0b", 3));
  const std::string empty = store_->PutFile("");
  ASSERT_OK(store_->Commit());
  AddExperiment("uncommitted");
  store_.reset();

  ASSERT_OK_AND_ASSIGN(store_, Store::OpenReadOnly(path_));
  ASSERT_EQ(store_->Experiments(0, -1).size(), 1);
  EXPECT_EQ(store_->FindExperiment(name)->name(), name);
  EXPECT_EQ(store_->File(digest), std::string("a\0b", 3));
  EXPECT_EQ(store_->File(empty), "");
}

TEST_F(StoreTest, RanksByMeritThenLengthThenAge) {
  History history = AddExperiment("a");
  history.PutCandidate(Candidate(0, 5), 1.0);
  history.PutCandidate(Candidate(1, 4), 1.0);
  history.PutCandidate(Candidate(2, 4), 1.0);
  history.PutCandidate(Candidate(3, 1), std::nullopt);
  history.PutCandidate(Candidate(4, 9), 2.0);
  AddExperiment("b").PutCandidate(Candidate(7), 9.0);
  EXPECT_THAT(history.Ranking(-1), ElementsAre(Field(&Rank::id, 4), Field(&Rank::id, 1),
                                               Field(&Rank::id, 2), Field(&Rank::id, 0)));
}

TEST_F(StoreTest, ACaseCannotCountTwice) {
  History history = AddExperiment("a");
  history.PutCandidate(Candidate(0), std::nullopt);
  history.PutTrial(v1::Trial());
  history.PutCaseResult({}, 0, v1::CaseResult());
  ASSERT_OK(store_->Commit());
  history.PutCaseResult({}, 0, v1::CaseResult());
  AddExperiment("after the error");
  EXPECT_THAT(store_->Commit(), IsError(kInternal, "UNIQUE"));
  EXPECT_THAT(store_->Commit(), IsError(kInternal, "UNIQUE"));
  EXPECT_EQ((*Store::OpenReadOnly(path_))->Experiments(0, -1).size(), 1);
}

TEST_F(StoreTest, DeletingAnExperimentSparesSharedFiles) {
  const std::string shared = store_->PutFile("shared"), own = store_->PutFile("own");
  AddExperiment("kept").UseFile(shared);
  History history = AddExperiment("gone");
  history.UseFile(shared);
  history.UseFile(own);
  history.PutCandidate(Candidate(0), 1.0);
  history.PutTrial(v1::Trial());
  history.PutModelCall(v1::ModelCall());
  store_->DeleteExperiment("uid of gone");
  ASSERT_OK(store_->Commit());
  EXPECT_TRUE(store_->HasFile(shared));
  EXPECT_FALSE(store_->HasFile(own));
  EXPECT_THAT(history.Trials(0), IsEmpty());
  EXPECT_THAT(history.ModelCalls(0), IsEmpty());
}

TEST_F(StoreTest, RefusesANewerDatabaseUntouched) {
  Tamper("PRAGMA user_version=99");
  const std::string before = *ReadFile(path_);
  EXPECT_THAT(Store::Open(path_), IsError(kFailedPrecondition, "version 99"));
  EXPECT_THAT(Store::OpenReadOnly(path_), IsError(kFailedPrecondition, "version 99"));
  EXPECT_EQ(*ReadFile(path_), before);
}

TEST_F(StoreTest, RefusesOtherFiles) {
  Tamper("PRAGMA application_id=1");
  EXPECT_THAT(Store::Open(path_), IsError(kFailedPrecondition, "not a database of Elcano's"));
  ASSERT_OK(WriteFile(path_, std::string(4096, 'x')));
  EXPECT_THAT(Store::Open(path_), IsError(kDataLoss, "not a database"));
}

TEST_F(StoreTest, ReportsADamagedRecord) {
  AddExperiment("a");
  ASSERT_OK(store_->Commit());
  Tamper("UPDATE experiments SET record = x'FF'");
  ASSERT_OK_AND_ASSIGN(store_, Store::Open(path_));
  store_->FindExperiment("a");
  EXPECT_THAT(store_->Commit(), IsError(kDataLoss, "Experiment is damaged"));
}

}  // namespace
}  // namespace elcano
