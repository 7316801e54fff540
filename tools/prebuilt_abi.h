// Included first in sanitizer builds. Abseil and Protobuf lay their types out differently under a
// sanitizer, and the shared libraries were built without one, so their headers must not notice it.
#ifndef ELCANO_TOOLS_PREBUILT_ABI_H_
#define ELCANO_TOOLS_PREBUILT_ABI_H_

#include "absl/base/config.h"
#undef ABSL_HAVE_ADDRESS_SANITIZER
#undef ABSL_HAVE_THREAD_SANITIZER

#endif  // ELCANO_TOOLS_PREBUILT_ABI_H_
