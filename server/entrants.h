// Who enters a tournament, and who stays in it.
#ifndef ELCANO_SERVER_ENTRANTS_H_
#define ELCANO_SERVER_ENTRANTS_H_

#include <cstdint>
#include <vector>

#include "server/context.h"

namespace elcano {

// How often a survivor runs each case in a lap.
int LapRounds(const Context& context, v1::Stage stage);

// The best trials of the search, at the start of the train heats. Its survivors are those that
// could be the best of all.
v1::Tournament OpenTournament(const Context& context);

// What a survivor has shown in the present stage.
struct Form {
  double merit = 0;
  double error = 0;
};

// Ends a lap of `lap_runs` runs, with a form for each survivor. Reorders them, and lets fewer
// survive: none, if the stage is over.
void Cull(const Context& context, const std::vector<Form>& forms, int64_t lap_runs,
          v1::Tournament& tournament);

// Keeps the best trial of each of the first few candidates, and opens the next stage, if any.
void EndStage(const Context& context, v1::Tournament& tournament);

}  // namespace elcano

#endif  // ELCANO_SERVER_ENTRANTS_H_
