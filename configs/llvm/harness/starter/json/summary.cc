#include "orders.h"

nlohmann::json Summarize(const std::vector<Order>& orders) {
  nlohmann::json summary = {{"orders", orders.size()}, {"sold", nlohmann::json::object()}};
  for (const Order& order : orders) {
    double total = 0;
    for (const Item& item : order.items) {
      total += item.count * item.price;
      summary["sold"][item.name] = summary["sold"].value(item.name, 0) + item.count;
    }
    summary["customers"][order.customer].push_back({{"id", order.id}, {"total", total}});
  }
  return summary;
}
