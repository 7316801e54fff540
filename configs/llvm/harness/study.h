// What the harness's tool asks of its plug-in.
#ifndef ELCANO_CONFIGS_LLVM_HARNESS_STUDY_H_
#define ELCANO_CONFIGS_LLVM_HARNESS_STUDY_H_

#include <cstdint>

namespace elcano {

// The decisions that a candidate makes. Each study's bitcode is saved just before them.
enum class Study : uint8_t {
  kInlineSize,   // Inlining at -Oz, file by file.
  kInlineSpeed,  // Inlining in ThinLTO's link, at -O3 with a profile.
  kPriority,     // The register allocator's order at -O3.
  kPipeline,     // The passes at -Oz.
};

inline bool IsAboutSize(Study study) {
  return study == Study::kInlineSize || study == Study::kPipeline;
}

enum class Mode : uint8_t {
  kPrepare,  // Saves the bitcode where the inliner would begin.
  kStock,    // Builds with LLVM's own decisions.
  kRecord,   // Writes the policy's trace, and builds nothing.
  kLive,     // Writes the policy's trace, and builds with it in the process, as when deployed.
  kReplay,   // Builds from a trace.
};

// What a candidate is told when a trace does not fit.
inline constexpr char kRules[] =
    "A policy must not change the IR or write files, and must decide alike every time.";

}  // namespace elcano

#endif  // ELCANO_CONFIGS_LLVM_HARNESS_STUDY_H_
