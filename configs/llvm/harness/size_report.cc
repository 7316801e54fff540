// usage: size_report STOCK PROGRAM NOTES
// Checks that PROGRAM.out equals STOCK.out, and prints the program's metrics against stock as JSON.
// The text of NOTES ends the feedback.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

namespace elcano {
namespace {

struct Sizes {
  // What the loader takes from the file.
  int64_t loaded = 0;
  int64_t text = 0;
  // Unwind and exception tables.
  int64_t unwind = 0;
  int64_t functions = 0;
};

template <typename T>
T OrExit(llvm::Expected<T> result, const std::string& path) {
  return llvm::ExitOnError(path + ": ")(std::move(result));
}

std::string Read(const std::string& path) {
  return OrExit(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(path)), path)
      ->getBuffer()
      .str();
}

// Adds up sections, since segments and the file itself are padded to whole pages.
Sizes Measure(const std::string& path) {
  const std::string bytes = Read(path);
  const auto elf = OrExit(llvm::object::ELF64LEFile::create(bytes), path);
  Sizes sizes;
  for (const auto& section : OrExit(elf.sections(), path)) {
    if (section.sh_type == llvm::ELF::SHT_SYMTAB) {
      for (const auto& symbol : OrExit(elf.symbols(&section), path)) {
        sizes.functions += symbol.isDefined() && symbol.getType() == llvm::ELF::STT_FUNC;
      }
    }
    // Sections with no bytes in the file include the linker's own page padding.
    if (!(section.sh_flags & llvm::ELF::SHF_ALLOC) || section.sh_type == llvm::ELF::SHT_NOBITS) {
      continue;
    }
    const llvm::StringRef name = OrExit(elf.getSectionName(section), path);
    sizes.loaded += section.sh_size;
    if (name == ".text") sizes.text += section.sh_size;
    if (name.starts_with(".eh_frame") || name == ".gcc_except_table") {
      sizes.unwind += section.sh_size;
    }
  }
  return sizes;
}

double Reduction(int64_t stock, int64_t size) { return 100.0 * (stock - size) / stock; }

llvm::json::Object Metrics(const Sizes& stock, const Sizes& sizes, llvm::StringRef notes) {
  const std::string feedback = llvm::formatv(
      "Stock -> now: .text {0} -> {1} bytes, unwind tables {2} -> {3} bytes, functions {4} -> {5}."
      "\n{6}",
      stock.text, sizes.text, stock.unwind, sizes.unwind, stock.functions, sizes.functions,
      notes.trim());
  return llvm::json::Object{
      {"size_reduction", Reduction(stock.loaded, sizes.loaded)},
      {"text_reduction", Reduction(stock.text, sizes.text)},
      {"loaded_bytes", sizes.loaded},
      {"stock_loaded_bytes", stock.loaded},
      {"feedback", feedback},
  };
}

int Report(const std::string& stock, const std::string& program, const std::string& notes) {
  if (Read(program + ".out") != Read(stock + ".out")) {
    llvm::errs() << "The program's output differs from that of its stock build.\n";
    return EXIT_FAILURE;
  }
  llvm::json::Object metrics = Metrics(Measure(stock), Measure(program), Read(notes));
  metrics["same_as_stock"] = Read(program) == Read(stock) ? 1 : 0;
  llvm::outs() << llvm::json::Value(std::move(metrics)) << "\n";
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace elcano

int main(int argc, char** argv) {
  if (argc != 4) {
    llvm::errs() << "usage: size_report STOCK PROGRAM NOTES\n";
    return 2;
  }
  return elcano::Report(argv[1], argv[2], argv[3]);
}
