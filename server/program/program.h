// A candidate's source, with its knobs found.
#ifndef ELCANO_SERVER_PROGRAM_PROGRAM_H_
#define ELCANO_SERVER_PROGRAM_PROGRAM_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/program/knob.h"
#include "server/program/template.h"

namespace elcano {

// A template with one candidate's blocks. Immutable and copyable; the Template must outlive it.
class Program {
 public:
  // InvalidArgument, beginning with FILE:LINE, if a knob is malformed or a block holds a marker.
  static absl::StatusOr<Program> Parse(const Template& frame, Blocks blocks);

  const Template& frame() const;
  const Blocks& blocks() const;

  // In order of first appearance. A name that is used twice is one knob.
  const std::vector<Knob>& knobs() const;
  KnobValues defaults() const;

  // The files to build, with a literal for each knob.
  std::vector<SourceFile> Render(const KnobValues& values) const;

  // As Render, with the line ends and byte order mark that each file was saved with.
  std::vector<SourceFile> Export(const KnobValues& values) const;

  // False if the source alone shows that RenderForRuntime's build would not behave as Render's, as
  // when a knob is in a file that is not C or C++. Use literals then.
  bool SupportsRuntime() const;

  // C or C++ files that serve all values: each knob is read, once, from the environment. They need
  // no header or flag of Elcano's, and keep their line numbers. Where a knob must be a constant,
  // or without SupportsRuntime, they do not compile.
  std::vector<SourceFile> RenderForRuntime() const;

  // The environment that gives RenderForRuntime's build these values.
  std::map<std::string, std::string> RuntimeVariables(const KnobValues& values) const;

  // The blocks with these values as their knobs' defaults: how a tuned parent is shown and edited.
  Blocks WithDefaults(const KnobValues& values) const;

  // The same for two programs that differ only in comments, spacing and knob defaults.
  std::string CanonicalForm() const;

  // The number of tokens in the blocks, comments aside. A knob is one.
  int Length() const;

 private:
  struct Parsed;

  explicit Program(std::shared_ptr<const Parsed> parsed) : parsed_(std::move(parsed)) {}

  std::shared_ptr<const Parsed> parsed_;
};

}  // namespace elcano

#endif  // ELCANO_SERVER_PROGRAM_PROGRAM_H_
