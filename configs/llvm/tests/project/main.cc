#include <cstdio>

#include "shapes.h"

int main() {
  long total = 0;
  for (int sides = 3; sides < 100; ++sides) total += Area(sides) + Perimeter(sides);
  std::printf("%ld %ld\n", total, Awkward(12));
}
