#include "sizes.h"

#include <algorithm>
#include <utility>

#include "llvm/Object/ELF.h"

namespace elcano {
namespace {

template <typename T>
T OrFail(llvm::Expected<T> result) {
  if (!result) Fail("Cannot measure the program: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

template <typename Elf>
void ReadSymbols(const Elf& elf, const typename Elf::Elf_Shdr& table, Sizes& sizes) {
  const llvm::StringRef names = OrFail(elf.getStringTableForSymtab(table));
  // Of a constructor's or destructor's aliases, the last by name is the one with the body.
  std::map<uint64_t, std::pair<llvm::StringRef, int64_t>> by_address;
  for (const auto& symbol : OrFail(elf.symbols(&table))) {
    if (symbol.getType() == llvm::ELF::STT_FILE) sizes.source_file = OrFail(symbol.getName(names));
    if (!symbol.isDefined() || symbol.getType() != llvm::ELF::STT_FUNC) continue;
    auto& function = by_address[symbol.st_value];
    function = std::max(function, {OrFail(symbol.getName(names)), symbol.st_size});
  }
  for (const auto& [address, function] : by_address) {
    sizes.functions[FunctionName(function.first)] += function.second;
  }
}

// Adds up sections, since segments and the file itself are padded to whole pages.
template <typename Elf>
Sizes MeasureAs(llvm::StringRef bytes) {
  const Elf elf = OrFail(Elf::create(bytes));
  Sizes sizes;
  for (const auto& section : OrFail(elf.sections())) {
    if (section.sh_type == llvm::ELF::SHT_SYMTAB) ReadSymbols(elf, section, sizes);
    // Sections with no bytes in the file include the linker's own page padding.
    if (!(section.sh_flags & llvm::ELF::SHF_ALLOC) || section.sh_type == llvm::ELF::SHT_NOBITS) {
      continue;
    }
    const llvm::StringRef name = OrFail(elf.getSectionName(section));
    sizes.loaded += section.sh_size;
    if (name.starts_with(".text")) {
      sizes.text += section.sh_size;
    }
    if (name.starts_with(".eh_frame") || name == ".gcc_except_table") {
      sizes.unwind += section.sh_size;
    }
  }
  return sizes;
}

}  // namespace

Sizes Measure(const fs::path& executable) {
  const std::string bytes = Read(executable);
  const auto [width, order] = llvm::object::getElfArchType(bytes);
  if (!bytes.starts_with(llvm::ELF::ElfMagic) || order != llvm::ELF::ELFDATA2LSB) {
    Fail("The linked program is not a little-endian ELF file.");
  }
  return width == llvm::ELF::ELFCLASS64 ? MeasureAs<llvm::object::ELF64LEFile>(bytes)
                                        : MeasureAs<llvm::object::ELF32LEFile>(bytes);
}

}  // namespace elcano
