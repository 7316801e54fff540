#include <iostream>

#include "orders.h"

constexpr char kOrders[] = R"({"orders": [
  {"id": 1, "customer": "caf\u00e9", "items": [{"name": "rope", "count": 3, "price": 4.5},
                                               {"name": "tar", "count": 1, "price": 1.2e1}]},
  {"id": 2, "customer": "dock", "items": [{"name": "rope", "count": 10, "price": 4.25}]},
  {"id": 3, "customer": "dock", "items": []}]})";

int main() {
  for (const char* text : {kOrders, R"({"orders": [{"id": "one"}]})", R"({"orders": [1,]})"}) {
    try {
      nlohmann::json summary = Summarize(ParseOrders(text));
      summary.merge_patch({{"orders", nullptr}, {"currency", "EUR"}});
      std::cout << summary.dump(2) << "\n";
      for (const auto& [name, count] : summary["sold"].items()) {
        std::cout << name << ": " << count << "\n";
      }
    } catch (const nlohmann::json::exception& error) {
      std::cout << error.what() << "\n";
    }
  }
}
