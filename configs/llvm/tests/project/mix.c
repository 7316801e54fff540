// It has more live values than there are registers, and is too large for stock to inline.
unsigned Mix(unsigned seed, int rounds) {
  unsigned v[20];
  for (unsigned i = 0; i < 20; ++i) v[i] = seed * (2 * i + 1) + i;
  for (int round = 0; round < rounds; ++round) {
#pragma clang loop unroll(full)
    for (unsigned i = 0; i < 20; ++i) v[i] += (v[(i + 7) % 20] >> (i % 5 + 1)) ^ v[(i + 19) % 20];
  }
  return v[0] ^ v[5] ^ v[13] ^ v[19];
}
