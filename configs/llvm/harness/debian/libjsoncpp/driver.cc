// Prints the orders of a JSON file on one line, and then their items by city, indented.

#include <fstream>
#include <iostream>

#include "json/json.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Json::Value orders;
  std::ifstream(argv[1]) >> orders;

  Json::Value cities;
  for (const Json::Value& order : orders) {
    Json::Value& city = cities[order["customer"]["city"].asString()];
    city["paid"] = city.get("paid", 0).asInt() + order["paid"].asInt();
    for (const Json::Value& item : order["items"]) city["items"].append(item["name"]);
  }

  Json::StreamWriterBuilder compact;
  compact["indentation"] = "";
  std::cout << Json::writeString(compact, orders) << '\n' << cities.toStyledString();
}
