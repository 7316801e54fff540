// Writes the orders of a CSV file to the file "report", as tables at several tax rates.

#include <fstream>
#include <string>

#include "fmt/core.h"
#include "fmt/os.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ifstream file(argv[1]);
  auto report = fmt::output_file("report");
  int id = 0;
  int count = 0;
  double price = 0;
  char comma = 0;
  std::string customer;
  std::string item;
  while (file >> id >> comma && std::getline(file, customer, ',') &&
         std::getline(file, item, ',') && file >> count >> comma >> price) {
    for (int percent = 0; percent <= 20; percent += 10) {
      const double total = count * price * (100 + percent) / 100;
      const std::string label = fmt::format("{} x {:.6}", count, item);
      report.print("{:06} {:<12}|{:*^16}|{:>10.2f}|{:+}%\n", id, customer, label, total, percent);
      report.print("{0:#x} {0:b} {1} {1:.3e} {2} {3:?}\n", id, total, total > 500, item);
    }
  }
}
