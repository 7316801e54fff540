#include "compile_commands.h"

#include <map>
#include <set>
#include <utility>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/StringSaver.h"

namespace elcano {
namespace {

constexpr uintmax_t kMaxDatabaseBytes = 256 << 20;

// Group 2 is a cross compiler's target, and group 3 the compiler's own name.
const llvm::Regex kCompiler(
    R"(^((.+)-)?(cc|gcc|clang|icx|c\+\+|g\+\+|clang\+\+|icpx)(-[0-9.]+)?$)");
const llvm::Regex kLauncher("^(ccache|sccache|distcc|icecc|env|[A-Za-z_0-9]+=.*)$");
const llvm::Regex kOtherDriver(R"(^(cl|clang-cl|nvcc)(\.exe)?$)");
const llvm::Regex kCppExtension(R"(^\.(cc|cp|cpp|cxx|c\+\+)$)", llvm::Regex::IgnoreCase);

const llvm::Regex kDroppedWithValue("^-(o|MF|MT|MQ|MJ|include-pch|-serialize-diagnostics)$");
const llvm::Regex kDropped(
    "^(-c|-S|--|-pipe|-pg|-pedantic.*|--coverage|-save-temps.*|-o.+|-O.*|-M.*|-Wp,-M.*|-Wl,.*|"
    "-W([^,]*|[^,][^,]+,.*)|-g([^c].*|co.*)?|"
    "-f(no-)?(lto|fat-lto|profile|coverage|test-coverage|sanitize|plugin|pass-plugin|"
    "whole-program|diagnostics-color|color-diagnostics).*)$");
// Their values may look like anything.
const llvm::Regex kKeptWithValue("^-(D|U|I|isystem|iquote|idirafter|imacros|mllvm|Xclang)$");

std::string BaseName(const std::string& word) { return fs::path(word).filename(); }

// Past any launchers. A wrapper such as mpicc stands for the compiler.
size_t FindCompiler(const Words& words) {
  for (size_t i = 0; i < words.size(); ++i) {
    if (kCompiler.match(BaseName(words[i])) && !kLauncher.match(words[i])) return i;
    if (words[i].starts_with('-') && words[i] != "-E") break;  // As in `cmake -E env`.
  }
  const auto launches = [](const std::string& word) { return kLauncher.match(BaseName(word)); };
  return llvm::find_if_not(words, launches) - words.begin();
}

// What clang needs to see the same machine and libraries as this compiler.
Words FlagsToImitate(const std::string& compiler) {
  const std::string name = BaseName(compiler);
  llvm::SmallVector<llvm::StringRef> parts;
  const bool crosses =
      kCompiler.match(name, &parts) && (parts[2].contains('-') || parts[2] == "avr");
  const fs::path prefix = fs::path(compiler).parent_path().parent_path();
  const bool has_own_gcc = prefix.is_absolute() && fs::exists(prefix / "lib/gcc");
  return {"--target=" + (crosses ? parts[2].str() : "x86_64-linux-gnu"),
          "--gcc-toolchain=" + (has_own_gcc ? prefix.native() : "/usr")};
}

fs::path Resolve(const fs::path& folder, const std::string& file) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(folder / file, error);
  return error ? folder / file : path;
}

void TakeFlags(llvm::ArrayRef<std::string> words, Source& source) {
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const std::string next = i + 1 < words.size() ? words[i + 1] : "";
    if (word == "-Xclang" && next == "-include-pch") {
      i += 3;
    } else if (kDroppedWithValue.match(word)) {
      ++i;
    } else if (word.starts_with("-x")) {
      source.language = word == "-x" ? next : word.substr(2);
      i += word == "-x";
    } else if (word == "-include") {
      // The driver would take up a precompiled header that lies beside it.
      source.flags = source.flags + Words{"-Xclang", word, "-Xclang", next};
      ++i;
    } else if (kKeptWithValue.match(word)) {
      source.flags = source.flags + Words{word, next};
      ++i;
    } else if (word.starts_with('-') ? !kDropped.match(word)
                                     : Resolve(source.folder, word) != source.path) {
      source.flags.push_back(word);
    }
  }
}

// Returns why the entry cannot be used, if it cannot.
std::string TakeCommand(const llvm::json::Object& entry, Source& source) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> argv;
  if (const llvm::json::Array* arguments = entry.getArray("arguments")) {
    for (const llvm::json::Value& argument : *arguments) {
      if (!argument.getAsString()) return "its `arguments` are not all strings";
      argv.push_back(saver.save(*argument.getAsString()).data());
    }
  } else {
    llvm::cl::TokenizeGNUCommandLine(entry.getString("command").value_or(""), saver, argv);
  }
  llvm::cl::ExpansionContext responses(allocator, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error =
          responses.setCurrentDir(source.folder.native()).expandResponseFiles(argv)) {
    return llvm::toString(std::move(error));
  }
  Words words(argv.begin(), argv.end());
  // CMake names a file of module flags that only a build makes. Without modules it holds nothing.
  std::erase_if(words,
                [](const auto& word) { return word[0] == '@' && word.ends_with(".modmap"); });
  for (const std::string& word : words) {
    if (word.starts_with('@')) return "its response file " + word.substr(1) + " is missing";
  }

  const size_t at = FindCompiler(words);
  if (at == words.size()) return "it has neither `command` nor `arguments`";
  const std::string compiler = BaseName(words[at]);
  if (kOtherDriver.match(compiler)) return compiler + " does not take GCC's flags";
  const std::string extension = source.path.extension();
  if (extension == ".c") source.language = llvm::StringRef(compiler).contains("++") ? "c++" : "c";
  if (extension == ".C" || kCppExtension.match(extension)) source.language = "c++";
  source.flags = FlagsToImitate(words[at]);
  TakeFlags(llvm::ArrayRef(words).drop_front(at + 1), source);

  if (source.language != "c" && source.language != "c++") return "it is not C or C++ source";
  if (!fs::exists(source.path)) return "it does not exist; build the project if it is generated";
  if (!fs::is_directory(source.folder)) return "its `directory` does not exist";
  return "";
}

// Meson names a precompiled header as if it lay where only its compiled form does.
void FindPrecompiledHeaders(std::vector<Source>& sources) {
  std::map<std::string, fs::path> headers;
  for (Source& source : sources) {
    if (source.path.extension().native().starts_with(".h")) {
      headers.emplace(source.path.filename(), source.path);
    }
  }
  for (Source& source : sources) {
    for (size_t i = 2; i < source.flags.size(); ++i) {
      std::string& name = source.flags[i];
      if (source.flags[i - 2] == "-include" && headers.contains(name) &&
          !fs::exists(source.folder / name)) {
        name = headers[name];
      }
    }
  }
}

llvm::json::Array ParseDatabase(const fs::path& path) {
  if (fs::file_size(path) > kMaxDatabaseBytes) Fail(path.native() + " is larger than 256 MiB.");
  const std::string content = Read(path);
  llvm::StringRef text = content;
  text.consume_front("\xEF\xBB\xBF");
  llvm::Expected<llvm::json::Value> json = llvm::json::parse(text);
  if (!json) Fail(path.native() + " is not JSON in UTF-8: " + llvm::toString(json.takeError()));
  if (json->getAsArray() == nullptr) Fail(path.native() + " is not a list of compile commands.");
  return std::move(*json->getAsArray());
}

}  // namespace

std::vector<Source> ReadCompileCommands(const fs::path& path, const std::string& pattern) {
  const llvm::Regex wanted(pattern.empty() ? "." : pattern);
  if (std::string error; !wanted.isValid(error)) {
    Fail("The variable `files` is not a regular expression: " + error + ".");
  }
  std::vector<Source> sources;
  std::set<fs::path> seen;
  for (const llvm::json::Value& value : ParseDatabase(path)) {
    const llvm::json::Object* entry = value.getAsObject();
    if (entry == nullptr || !entry->getString("file")) {
      Fail(path.native() + ": entry " + llvm::Twine(sources.size() + 1) + " has no `file`.");
    }
    Source& source = sources.emplace_back();
    source.folder = path.parent_path() / entry->getString("directory").value_or(".").str();
    source.file = entry->getString("file")->str();
    source.path = Resolve(source.folder, source.file);
    source.skipped = wanted.match(source.path.native()) ? TakeCommand(*entry, source)
                                                        : "it does not match `files`";
    if (source.skipped.empty() && !seen.insert(source.path).second) {
      source.skipped = "an earlier entry compiles it too";
    }
  }
  FindPrecompiledHeaders(sources);
  return sources;
}

Words ToolchainFlags(const Words& flags) {
  static const llvm::Regex kWithValue("^(-target|--sysroot)$");
  static const llvm::Regex kAlone(
      "^(--(target|sysroot|gcc-toolchain|gcc-install-dir)=.*|-stdlib=.*|-m(32|64|thumb)|"
      "-m(arch|cpu|abi|mcu|fpu|float-abi)=.*|-pthread)$");
  Words chosen;
  for (size_t i = 0; i < flags.size(); ++i) {
    const bool is_value = i > 0 && kWithValue.match(flags[i - 1]);
    if (is_value || kWithValue.match(flags[i]) || kAlone.match(flags[i]))
      chosen.push_back(flags[i]);
  }
  return chosen;
}

Words DropRejectedFlags(Words& flags, llvm::StringRef errors) {
  // Errors in the source begin with a file and a line.
  static const llvm::Regex kRejection(
      "^([^:]+: )?error: (unknown|unsupported|invalid)[^']*'([^']+)'", llvm::Regex::Newline);
  Words dropped;
  for (const llvm::StringRef line : llvm::split(errors, '\n')) {
    llvm::SmallVector<llvm::StringRef> parts;
    if (!kRejection.match(line, &parts)) continue;
    const std::string named = parts[3].str();
    std::erase_if(flags, [&](const std::string& flag) {
      const bool rejected = flag == named || (named.ends_with('=') && flag.starts_with(named)) ||
                            (flag.ends_with("=" + named) && (flag[1] == 'f' || flag[1] == 'm'));
      if (rejected) dropped.push_back(flag);
      return rejected;
    });
  }
  return dropped;
}

}  // namespace elcano
