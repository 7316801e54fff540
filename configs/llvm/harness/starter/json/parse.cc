#include "orders.h"

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Item, name, count, price)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, id, customer, items)

std::vector<Order> ParseOrders(const std::string& text) {
  return nlohmann::json::parse(text).at("orders").get<std::vector<Order>>();
}
