#ifndef ELCANO_BASE_RANDOM_H_
#define ELCANO_BASE_RANDOM_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

namespace elcano {

// SplitMix64. Unlike the standard and Abseil distributions, it gives the same values for the same
// seed in every process and with every library version, which repeatable searches rely on.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // An independent stream for each combination, such as {experiment's seed, candidate's id}.
  static Random For(std::initializer_list<uint64_t> keys) {
    Random random(0);
    for (const uint64_t key : keys) random = Random(random.Next() ^ key);
    return random;
  }

  uint64_t Next() {
    uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // In [0, count), where count > 0.
  size_t Index(size_t count) { return Next() % count; }

  // In [0, 1).
  double Unit() { return static_cast<double>(Next() >> 11) * 0x1.0p-53; }

  // Of the standard normal distribution, by Box and Muller's method.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(1 - Unit()));
    return radius * std::cos(2 * std::numbers::pi * Unit());
  }

  bool Chance(double probability) { return Unit() < probability; }

  // One of `items`, which is not empty.
  template <typename Container>
  const auto& Pick(const Container& items) {
    return items[Index(std::size(items))];
  }

  template <typename Container>
  void Shuffle(Container& items) {
    for (size_t i = std::size(items); i > 1; --i) std::swap(items[i - 1], items[Index(i)]);
  }

  // An index, as likely as its weight says. There is at least one weight.
  size_t Weighted(const std::vector<double>& weights) {
    double rest = Unit() * std::accumulate(weights.begin(), weights.end(), 0.0);
    size_t index = 0;
    while (index + 1 < weights.size() && rest >= weights[index]) rest -= weights[index++];
    return index;
  }

 private:
  uint64_t state_;
};

}  // namespace elcano

#endif  // ELCANO_BASE_RANDOM_H_
