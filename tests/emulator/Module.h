// Loads a PTX module: its variables go to device memory, and its kernels are decoded.

#ifndef EVOC_TESTS_EMULATOR_MODULE_H
#define EVOC_TESTS_EMULATOR_MODULE_H

#include "tests/emulator/Memory.h"

#include <string_view>

namespace evoc::emulator {

class Module {
public:
  /// Fails on anything in the text that the emulator does not know, whether or not it would run.
  static std::unique_ptr<Module> load(std::string_view text, Memory &memory);

  explicit Module(Memory &memory) : memory(memory) {}
  Module(const Module &) = delete;
  Module &operator=(const Module &) = delete;
  ~Module();

  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels;
  std::map<std::string, Region *, std::less<>> globals;

private:
  Memory &memory;
};

} // namespace evoc::emulator

#endif
