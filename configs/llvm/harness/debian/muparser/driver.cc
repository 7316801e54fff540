// Prints the sum over a grid of each line of a file, which is a formula in x and y.

#include <fstream>
#include <iostream>
#include <string>

#include "muParser.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  double x = 0;
  double y = 0;
  mu::Parser parser;
  parser.DefineVar("x", &x);
  parser.DefineVar("y", &y);

  std::ifstream file(argv[1]);
  for (std::string formula; std::getline(file, formula);) {
    parser.SetExpr(formula);
    double sum = 0;
    for (int row = 0; row < 16; ++row) {
      for (int column = 0; column < 16; ++column) {
        x = (column - 8) / 2.0;
        y = row / 4.0;
        sum += parser.Eval();
      }
    }
    std::cout << sum << '\n';
  }
}
