#ifndef ELCANO_SERVER_FINALISTS_H_
#define ELCANO_SERVER_FINALISTS_H_

namespace elcano {

// The leaders that run on the validation cases together.
inline constexpr int kFinalists = 5;
// Those, and the ones that stand in when leaders break. None does when they merely lose.
inline constexpr int kFinalistsAndReserves = 4 * kFinalists;

}  // namespace elcano

#endif  // ELCANO_SERVER_FINALISTS_H_
