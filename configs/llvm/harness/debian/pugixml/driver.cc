// For each of several XPath queries, prints an XML file with what it selects moved to the end.

#include <iostream>

#include "pugixml.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  for (const char* query : {
           "//item[@count > 7]",
           "//order[@id mod 10 = 0]/item[position() < 3]",
           "//order[not(item/@count = 1)][following-sibling::order[1]/item/@count = 9]",
           "//customer[contains(concat(../@shop:city, ../note), .)]",
           "/orders/order[count(item) = 1 or contains(note, 'café')]",
           "//order[sum(item/@count) mod 3 = 0]/customer",
           "//item[starts-with(@name, 'b')]/preceding-sibling::*[1]",
           "//note[string-length(normalize-space()) > 60] | //comment()",
           "//order[translate(customer, 'aeiou', '') = substring(item[last()]/@name, 1, 1)]",
       }) {
    pugi::xml_document document;
    if (!document.load_file(argv[1], pugi::parse_full)) return 1;
    const pugi::xpath_node_set found = document.select_nodes(query);
    pugi::xml_node moved = document.document_element().append_child("moved");
    moved.append_attribute("query") = query;
    for (const pugi::xpath_node& match : found) {
      moved.append_copy(match.node());
      match.parent().remove_child(match.node());
    }
    document.save(std::cout);
  }
}
