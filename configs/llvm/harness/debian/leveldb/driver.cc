// Indexes where the first words of a text last occurred, in a database in memory, and prints it.

#include <fstream>
#include <iostream>
#include <memory>
#include <string>
#include <utility>

#include "helpers/memenv/memenv.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"

namespace {

// Compacts when asked to, since a background thread would make each run's work different.
class SerialEnv : public leveldb::EnvWrapper {
 public:
  using EnvWrapper::EnvWrapper;

  // A database schedules one job at a time.
  void Schedule(void (*job)(void*), void* argument) override {
    job_ = job;
    argument_ = argument;
  }

  void RunJobs() {
    while (job_ != nullptr) std::exchange(job_, nullptr)(argument_);
  }

 private:
  void (*job_)(void*) = nullptr;
  void* argument_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::unique_ptr<leveldb::Env> memory(leveldb::NewMemEnv(leveldb::Env::Default()));
  const std::unique_ptr<const leveldb::FilterPolicy> filter(leveldb::NewBloomFilterPolicy(10));
  SerialEnv env(memory.get());
  leveldb::Options options;
  options.env = &env;
  options.filter_policy = filter.get();
  options.create_if_missing = true;
  options.write_buffer_size = 64 << 10;
  leveldb::DB* opened = nullptr;
  if (!leveldb::DB::Open(options, "words", &opened).ok()) return 1;
  const std::unique_ptr<leveldb::DB> db(opened);

  std::ifstream file(argv[1]);
  std::string word;
  for (int position = 0; position < 6000 && file >> word; ++position) {
    std::string places;
    if (!db->Get({}, word, &places).ok()) places = "at";
    env.RunJobs();
    places += ' ' + std::to_string(position);
    if (!(places.size() > 60 ? db->Delete({}, word) : db->Put({}, word, places)).ok()) return 1;
    env.RunJobs();
  }

  const std::unique_ptr<leveldb::Iterator> entry(db->NewIterator({}));
  for (entry->SeekToFirst(); entry->Valid(); entry->Next()) {
    std::cout << entry->key().ToString() + ' ' + entry->value().ToString() + '\n';
  }
  env.RunJobs();
}
