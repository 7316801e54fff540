#include "program.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

namespace elcano {

bool fromJSON(const llvm::json::Value& json, Program::Module& module, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  return fields && fields.map("backend", module.backend) &&
         fields.map("cache_entry", module.cache_entry);
}

llvm::json::Value toJSON(const Program::Module& module) {
  return llvm::json::Object{{"backend", module.backend}, {"cache_entry", module.cache_entry}};
}

bool fromJSON(const llvm::json::Value& json, Program& program, llvm::json::Path path) {
  llvm::json::ObjectMapper fields(json, path);
  int study = 0;
  const bool whole = fields && fields.map("study", study) &&
                     fields.map("modules", program.modules) &&
                     fields.map("link_flags", program.link_flags) &&
                     fields.map("link", program.link) && fields.map("check", program.check) &&
                     fields.map("stock_cpu_seconds", program.stock_cpu_seconds);
  program.study = static_cast<Study>(study);
  return whole;
}

Program Program::Load(const fs::path& folder) {
  if (!fs::exists(folder)) Fail("The corpus has no program " + folder.filename().native() + ".");
  llvm::Expected<Program> program = llvm::json::parse<Program>(Read(folder / "program.json"));
  if (!program) Fail(folder.native() + ": " + llvm::toString(program.takeError()));
  program->folder = folder;
  return *program;
}

void Program::Save() const {
  const llvm::json::Value json = llvm::json::Object{{"study", static_cast<int>(study)},
                                                    {"modules", modules},
                                                    {"link_flags", link_flags},
                                                    {"link", link},
                                                    {"check", check},
                                                    {"stock_cpu_seconds", stock_cpu_seconds}};
  Write(folder / "program.json", llvm::formatv("{0}", json).str());
}

}  // namespace elcano
