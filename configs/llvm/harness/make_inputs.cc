// usage: make_inputs SEED DIR
// Writes the documents that the corpus's workloads read. Seeds give different documents of the same
// kind and about the same size, and a seed gives the same bytes everywhere: the engine is fixed by
// the standard, and random draws are only ever joined by <<, whose operands are evaluated in order.

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <utility>
#include <vector>

namespace elcano {
namespace {

class Author {
 public:
  explicit Author(std::seed_seq& seed) : engine_(seed) {
    for (std::size_t rank = 0; rank < words_.size(); ++rank) {
      // As in English, the commonest words are the shortest.
      for (std::size_t n = rank < 16 ? 1 : 2 + Below(3); n > 0; --n) {
        words_[rank] += "bcdfghklmprstvw"[Below(15)];
        words_[rank] += "aeiou"[Below(5)];
        if (n == 1 && rank % 3 == 0) words_[rank] += "nrst"[Below(4)];
      }
    }
  }

  std::size_t Below(std::size_t limit) { return engine_() % limit; }
  const char* OneOf(const std::vector<const char*>& all) { return all[Below(all.size())]; }

  // Roughly follows Zipf's law.
  const std::string& Word() { return words_[Below(std::size_t{8} << Below(10))]; }

  std::string Sentence() {
    std::string text = Word();
    text[0] += 'A' - 'a';
    for (std::size_t n = 3 + Below(10); n > 0; --n) {
      text += Below(12) == 0 ? OneOf({", ", ", ", " café ", " 12 ", "-"}) : " ";
      text += Word();
    }
    return text + OneOf({".", ".", ".", "?"});
  }

 private:
  std::mt19937 engine_;
  std::vector<std::string> words_{4096};
};

void Text(Author& a, std::ostream& out) {
  for (int i = 0; i < 3000; ++i) {
    out << a.Sentence();
    if (a.Below(8) == 0) out << " <" << a.Word() << '@' << a.Word() << ".example>";
    if (a.Below(8) == 0) out << " (" << 1990 + a.Below(40) << "-0" << 1 + a.Below(9) << ')';
    out << a.OneOf({" ", "\n", "\n", "\n\n"});
  }
}

void Markdown(Author& a, std::ostream& out) {
  for (int i = 0; i < 300; ++i) {
    out << a.OneOf({"# ", "## ", "### "}) << a.Word() << "\n\n" << a.Sentence() << "\nSee *";
    out << a.Word() << "*, **" << a.Word() << "** &amp; `" << a.Word() << "()` in [" << a.Word();
    out << "](/" << a.Word() << ".html) or \"[note " << a.Below(300) << "]\".\n\n";
    const char* marker = a.OneOf({"- ", "1. ", "> ", "    ", "> * ", ""});
    for (std::size_t n = 1 + a.Below(5); n > 0; --n) out << marker << a.Sentence() << '\n';
    if (a.Below(4) == 0) out << "\n```c\nif (" << a.Word() << " < 1) return;\n```\n";
    if (a.Below(8) == 0) out << "\n<div>" << a.Sentence() << "</div>\n";
    out << "\n[note " << i << "]: /notes/" << a.Word() << "\n\n";
  }
}

void Json(Author& a, std::ostream& out) {
  for (int i = 0; i < 500; ++i) {
    out << (i == 0 ? "[" : ",") << "\n  {\"id\": " << i << R"(, "customer": {"name": ")"
        << a.Word();
    out << R"(", "city": ")" << a.Word() << R"("}, "paid": )" << a.OneOf({"true", "false", "null"});
    out << ",\n   \"note\": \"" << a.Sentence() << a.OneOf({"", "", "\\n", "\\u20ac"});
    out << R"(", "items": [)";
    for (std::size_t n = 1 + a.Below(4); n > 0; --n) {
      out << "\n    {\"name\": \"" << a.Word() << R"(", "tags": [")" << a.Word() << R"(", ")";
      out << a.Word() << "\"]" << (n > 1 ? "}," : ", \"price\": ");
    }
    out << a.Below(200) << '.' << a.Below(100) << "}]}";
  }
  out << "\n]\n";
}

void Xml(Author& a, std::ostream& out) {
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<orders xmlns:shop=\"urn:example:shop\">\n";
  for (int i = 0; i < 700; ++i) {
    out << "  <order id=\"" << i << "\" shop:city=\"" << a.Word() << "\">\n    <customer>";
    out << a.Word() << "</customer>\n    <note>" << a.Sentence();
    out << a.OneOf({"", "", " &amp; co", "&#8364;", "<![CDATA[a < b]]>"}) << "</note>\n";
    if (a.Below(8) == 0) out << "    <!-- " << a.Word() << " -->\n";
    for (std::size_t n = 1 + a.Below(4); n > 0; --n) {
      out << "    <item name=\"" << a.Word() << "\" count=\"" << 1 + a.Below(9) << "\"/>\n";
    }
    out << "  </order>\n";
  }
  out << "</orders>\n";
}

void Yaml(Author& a, std::ostream& out) {
  out << "---\n";
  for (std::size_t i = 0; i < 120; ++i) {
    out << "- id: " << i << "  # " << a.Word() << "\n  customer: &c" << i << "\n    name: \"";
    out << a.Word() << "\"\n    city: '" << a.Word() << "'\n  payer: *c" << a.Below(i + 1);
    out << "\n  note:" << a.OneOf({" |", " >", ""}) << "\n    " << a.Sentence() << "\n  items:\n";
    for (std::size_t n = 1 + a.Below(4); n > 0; --n) {
      out << "    - {name: " << a.Word() << ", sizes: [" << a.Below(50) << ", 1.5]}\n";
    }
  }
}

// The columns are id, customer, item, count and price.
void Csv(Author& a, std::ostream& out) {
  for (int i = 0; i < 2000; ++i) {
    out << i << ',' << a.Word() << ',' << a.Word() << ',' << 1 + a.Below(9) << ',';
    out << 1 + a.Below(200) << '.' << a.Below(100) << '\n';
  }
}

// Only uses operations whose results are the same with every maths library.
void Formulas(Author& a, std::ostream& out) {
  for (int i = 0; i < 300; ++i) {
    for (std::size_t n = 2 + a.Below(4); n > 0; --n) {
      out << a.OneOf({"(", "abs(", "min(x, ", "max(y, ", "avg(x, y, ", "(x < y ? 1 : "});
      out << a.OneOf({"x", "y", "-x", "x^2", "sqrt(y)"}) << a.OneOf({" + ", " - ", " * ", " / "});
      out << 1 + a.Below(20) << ')' << (n > 1 ? a.OneOf({" + ", " - ", " * "}) : "\n");
    }
  }
}

// Sources are declared phony, so that a dry run needs no other file.
void Ninja(Author& a, std::ostream& out) {
  out << "flags = -O2 -Wall\nrule cxx\n  command = c++ $flags $defines -c $in -o $out\n"
         "  description = CXX $out\nrule ar\n  command = ar rcs $out $in\n";
  for (int i = 0; i < 200; ++i) out << "build include/" << i << ".h: phony\n";
  for (std::size_t library = 0; library < 60; ++library) {
    std::string objects;
    for (int i = 0; i < 15; ++i) {
      const std::string path = std::to_string(library) + '/' + a.Word() + std::to_string(i);
      out << "build src/" << path << ".cc: phony\nbuild obj/" << path << ".o: cxx src/" << path;
      out << ".cc |";
      for (std::size_t n = 1 + a.Below(8); n > 0; --n) out << " include/" << a.Below(200) << ".h";
      out << "\n  defines = -D" << a.Word() << " $\n    -Isrc/" << library << '\n';
      objects += " obj/" + path + ".o";
    }
    out << "build lib" << library << ".a: ar" << objects;
    if (library > 0) out << " || lib" << a.Below(library) << ".a";
    out << '\n';
  }
}

}  // namespace
}  // namespace elcano

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: make_inputs SEED DIR\n";
    return 2;
  }
  const std::filesystem::path folder = argv[2];
  std::filesystem::create_directories(folder);
  const std::string text = argv[1];
  std::seed_seq seed(text.begin(), text.end());
  elcano::Author author(seed);
  for (const auto& [name, write] : {std::pair{"text.txt", &elcano::Text},
                                    {"text.md", &elcano::Markdown},
                                    {"data.json", &elcano::Json},
                                    {"data.xml", &elcano::Xml},
                                    {"data.yaml", &elcano::Yaml},
                                    {"data.csv", &elcano::Csv},
                                    {"formulas.txt", &elcano::Formulas},
                                    {"build.ninja", &elcano::Ninja}}) {
    std::ofstream out(folder / name, std::ios::binary);
    write(author, out);
    if (!out.flush()) {
      std::cerr << "make_inputs: cannot write " << folder / name << '\n';
      return 1;
    }
  }
}
