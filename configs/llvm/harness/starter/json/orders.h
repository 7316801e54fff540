// A shop's order book, on nlohmann/json.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STARTER_JSON_ORDERS_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STARTER_JSON_ORDERS_H_

#include <string>
#include <vector>

#include "nlohmann/json.hpp"

struct Item {
  std::string name;
  int count = 0;
  double price = 0;
};

struct Order {
  int id = 0;
  std::string customer;
  std::vector<Item> items;
};

// Throws nlohmann::json::exception.
std::vector<Order> ParseOrders(const std::string& text);

nlohmann::json Summarize(const std::vector<Order>& orders);

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STARTER_JSON_ORDERS_H_
