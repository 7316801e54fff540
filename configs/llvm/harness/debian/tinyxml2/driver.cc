// Prints the orders of an XML file several times, each time without more of the small items.

#include <cstdio>

#include "tinyxml2.h"

namespace {

void DropItems(tinyxml2::XMLElement& order, int least) {
  for (auto* item = order.FirstChildElement("item"); item != nullptr;) {
    auto* next = item->NextSiblingElement("item");
    if (item->IntAttribute("count") < least) order.DeleteChild(item);
    item = next;
  }
  if (order.FirstChildElement("item") == nullptr) order.SetAttribute("state", "empty");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (int least = 2; least <= 6; least += 2) {
    tinyxml2::XMLDocument document;
    if (document.LoadFile(argv[1]) != tinyxml2::XML_SUCCESS) return 1;
    tinyxml2::XMLDocument copy;
    document.DeepCopy(&copy);
    for (auto* order = copy.RootElement()->FirstChildElement(); order != nullptr;
         order = order->NextSiblingElement()) {
      DropItems(*order, least);
    }
    tinyxml2::XMLPrinter printer(nullptr, /*compact=*/least == 4);
    copy.Print(&printer);
    std::puts(printer.CStr());
  }
}
