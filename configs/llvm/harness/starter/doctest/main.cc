#define DOCTEST_CONFIG_IMPLEMENT
#include "doctest/doctest.h"

int main(int argc, char** argv) {
  doctest::Context context(argc, argv);
  context.setOption("success", true);
  context.setOption("order-by", "name");
  return context.run();
}
