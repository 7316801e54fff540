// What a submitted folder means: its template, its digest, and what workers need of it.
#ifndef ELCANO_SERVER_DEFINITION_H_
#define ELCANO_SERVER_DEFINITION_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "elcano/v1/config.pb.h"
#include "elcano/v1/job.pb.h"
#include "google/protobuf/repeated_ptr_field.h"
#include "server/program/program.h"

namespace elcano {

std::vector<SourceFile> ToSources(const google::protobuf::RepeatedPtrField<v1::File>& files);
google::protobuf::RepeatedPtrField<v1::File> ToFiles(const std::vector<SourceFile>& sources);

// InvalidArgument, with file and line, if its markers or knobs are malformed. A template that is
// only evaluated needs no markers.
absl::StatusOr<Template> ParseTemplate(const v1::ExperimentSpec& spec, bool needs_blocks);

// Covers what determines scores. Goal, budget, limits and search settings are outside it.
std::string ScoreDigest(const v1::ExperimentSpec& spec);

// Why the two digests differ, as in "harness/run.sh" or "variable corpus".
std::vector<std::string> ScoreDifferences(const v1::ExperimentSpec& a, const v1::ExperimentSpec& b);

v1::Harness HarnessOf(const v1::ExperimentSpec& spec, const Program& seed);

// Serializes such that equal messages give equal bytes, maps included.
std::string StableBytes(const google::protobuf::MessageLite& message);

}  // namespace elcano

#endif  // ELCANO_SERVER_DEFINITION_H_
