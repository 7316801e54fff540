// Chooses which simplifications to try, so that few trials find those that do no harm.
#ifndef ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFIER_H_
#define ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFIER_H_

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/program/program.h"
#include "server/search/simplify/simplification.h"

namespace elcano {

// It chains simplifications for as long as all of them are likely enough to hold, by how their
// kinds have fared, and bisects a chain that does not. Call Next and Report in turn.
class Simplifier {
 public:
  explicit Simplifier(Program start);

  // The program to try, which is simpler than `best`. Absent when none is left.
  std::optional<Program> Next();

  // Takes whether that one holds. Returns the descriptions of the changes that `best` gained.
  std::vector<std::string> Report(bool holds);

  const Program& best() const { return best_; }

 private:
  using Kind = Simplification::Kind;

  struct Link {
    Simplification change;
    // With it and all before it.
    Program program;
  };
  struct Tally {
    double kept = 1;
    double tried = 2;
  };

  std::optional<Link> FirstUntried(const Program& program) const;
  void BuildChain();
  // How many of the chain's links the next program has.
  size_t probe() const { return chain_fails_ ? chain_.size() / 2 : chain_.size(); }

  Program best_;
  std::vector<Link> chain_;
  bool chain_fails_ = false;
  std::map<Kind, Tally> tallies_;
  // How many changes have been kept that took behaviour away.
  int cuts_ = 0;
  // Key -> for a kStatement, `cuts_` when it was refused. Later cuts may have left it with no
  // effect, so it is tried again in the end.
  std::map<std::string, std::optional<int>> refused_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_SEARCH_SIMPLIFY_SIMPLIFIER_H_
