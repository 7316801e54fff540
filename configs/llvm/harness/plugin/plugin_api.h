// LLVM's interface for pass plug-ins, which moved in LLVM 22.
#ifndef PLUGIN_PLUGIN_API_H_
#define PLUGIN_PLUGIN_API_H_

#include "llvm/Config/llvm-config.h"
#include "llvm/Passes/PassBuilder.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#endif  // PLUGIN_PLUGIN_API_H_
