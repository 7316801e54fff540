#include "shapes.h"

long Perimeter(int sides) {
  Stack<long> edges;
  for (int i = 0; i < sides; ++i) edges.Push(Mix(sides, i % 5) % 10);
  long length = 0;
  try {
    while (true) length += edges.Pop();
  } catch (int) {
    return length;
  }
}
