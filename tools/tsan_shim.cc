// The prebuilt absl::Mutex is invisible to ThreadSanitizer, which would then report every access
// under it, gRPC's own included. These wrappers announce the ordering that the real ones give.
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>

#include <string>

#include "absl/synchronization/mutex.h"

namespace {

template <typename Function>
Function* Real(const char* mangled_member) {
  const std::string symbol = std::string("_ZN4absl12lts_20260107") + mangled_member;
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol.c_str()));
}

// gRPC hands a batch to its own threads through atomics, which cannot be wrapped. Those threads
// take an absl::Mutex before they complete it, so every such lock is ordered after the batches so
// far. Elcano's own threads use std::mutex, and gain no ordering from this.
char batches;

}  // namespace

extern "C" int grpc_call_start_batch(void* call, const void* ops, size_t count, void* tag,
                                     void* reserved) {
  static auto* const real =
      reinterpret_cast<decltype(&grpc_call_start_batch)>(dlsym(RTLD_NEXT, "grpc_call_start_batch"));
  __tsan_release(&batches);
  return real(call, ops, count, tag, reserved);
}

namespace absl {
ABSL_NAMESPACE_BEGIN

void Mutex::lock() {
  static auto* const real = Real<void(Mutex*)>("5Mutex4lockEv");
  real(this);
  __tsan_acquire(&batches);
  __tsan_acquire(this);
}

void Mutex::unlock() {
  static auto* const real = Real<void(Mutex*)>("5Mutex6unlockEv");
  __tsan_release(this);
  real(this);
}

void Mutex::lock_shared() {
  static auto* const real = Real<void(Mutex*)>("5Mutex11lock_sharedEv");
  real(this);
  __tsan_acquire(this);
}

void Mutex::unlock_shared() {
  static auto* const real = Real<void(Mutex*)>("5Mutex13unlock_sharedEv");
  __tsan_release(this);
  real(this);
}

bool CondVar::WaitCommon(Mutex* mutex, synchronization_internal::KernelTimeout t) {
  static auto* const real = Real<bool(CondVar*, Mutex*, synchronization_internal::KernelTimeout)>(
      "7CondVar10WaitCommonEPNS0_5MutexENS0_24synchronization_internal13KernelTimeoutE");
  __tsan_release(mutex);
  const bool timed_out = real(this, mutex, t);
  __tsan_acquire(mutex);
  return timed_out;
}

ABSL_NAMESPACE_END
}  // namespace absl
