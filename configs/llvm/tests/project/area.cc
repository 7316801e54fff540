#include "shapes.h"

long Area(int sides) {
  Stack<long> strips;
  Stack<short> widths;
  for (int i = 0; i < sides; ++i) {
    strips.Push(Mix(i, i % 7) % 100);
    widths.Push(static_cast<short>(i % 9));
  }
  long area = 0;
  while (!strips.empty()) area += strips.Pop() * widths.Pop();
  return area;
}
