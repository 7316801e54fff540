// Which candidates the next one is made from.
#ifndef ELCANO_SERVER_SEARCH_POPULATION_H_
#define ELCANO_SERVER_SEARCH_POPULATION_H_

#include <optional>
#include <vector>

#include "base/random.h"

namespace elcano {

struct Member {
  int id = 0;
  // The score, with its sign such that greater is better.
  double merit = 0;
  int length = 0;
};

struct Selection {
  int parent = 0;
  // Other good candidates, best first, to learn or splice from.
  std::vector<int> others;
};

// Elite and explore: most parents come from the best few scores, the rest from anywhere.
class Population {
 public:
  // Adds a candidate that has a score. Adding it again, with a better one, is allowed.
  void Add(const Member& member);

  // Absent while the population is empty.
  std::optional<Selection> Select(Random& random) const;

 private:
  // Best first, and one for each score: candidates that score alike mostly decide alike, and would
  // crowd out the rest.
  std::vector<Member> elites_;
  // Sorted, so that choices do not depend on the order of arrival.
  std::vector<int> ids_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_POPULATION_H_
