// The client service's questions about what is stored. They need no live coordinator.
#ifndef ELCANO_SERVER_QUERIES_H_
#define ELCANO_SERVER_QUERIES_H_

#include <string>

#include "absl/status/statusor.h"
#include "elcano/v1/client_service.pb.h"
#include "storage/store.h"

namespace elcano {

// The one submitted last, if `name` is empty.
absl::StatusOr<v1::Experiment> FindExperiment(const Store& store, const std::string& name);

absl::StatusOr<v1::ExperimentSpec> GetSpec(const Store& store, const std::string& name);

absl::StatusOr<std::string> DownloadFile(const Store& store, const std::string& digest);

absl::StatusOr<v1::ListExperimentsResponse> ListExperiments(
    const Store& store, const v1::ListExperimentsRequest& request);

absl::StatusOr<v1::ListCandidatesResponse> ListCandidates(const Store& store,
                                                          const v1::ListCandidatesRequest& request);

absl::StatusOr<v1::GetCandidateResponse> GetCandidate(const Store& store,
                                                      const v1::GetCandidateRequest& request);

absl::StatusOr<v1::ExportCandidateResponse> ExportCandidate(
    const Store& store, const v1::ExportCandidateRequest& request);

}  // namespace elcano

#endif  // ELCANO_SERVER_QUERIES_H_
