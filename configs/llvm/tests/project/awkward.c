// Callees that must not be inlined, or not for ever.
#include <setjmp.h>
#include <stdarg.h>

static jmp_buf back;

static long Fibonacci(int n) { return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2); }

static long Odd(int n);
static long Even(int n) { return n == 0 ? 1 : 2 * Odd(n - 1) + Odd(n / 2); }
static long Odd(int n) { return n == 0 ? 0 : 3 * Even(n - 1) + Even(n / 2); }

static long Sum(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  long sum = 0;
  while (count-- > 0) sum += va_arg(arguments, int);
  va_end(arguments);
  return sum;
}

static long Jump(int n) {
  if (setjmp(back) != 0) return 5;
  longjmp(back, n);
}

__attribute__((weak)) long Replaceable(int n) { return n + 1; }

long Awkward(int n) { return Fibonacci(n) + Even(n) + Sum(3, n, 2, 1) + Jump(n) + Replaceable(n); }
