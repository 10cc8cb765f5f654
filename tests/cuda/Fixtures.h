// What the CUDA tests share: hand-made plans, and reading results.
#ifndef EVOC_TESTS_CUDA_FIXTURES_H
#define EVOC_TESTS_CUDA_FIXTURES_H

#include "runtime/cuda/CudaExecutor.h"

#include <cstring>
#include <stdexcept>

namespace evoc::test {

/// An error ends the test, with its message.
template <class T> T valueOf(Expected<T> result) {
  if (!result)
    throw std::runtime_error(result.error().message);
  return std::move(*result);
}

inline std::vector<std::byte> toBytes(std::span<const uint32_t> words) {
  auto bytes = std::as_bytes(words);
  return {bytes.begin(), bytes.end()};
}

inline std::vector<uint32_t> toWords(std::span<const std::byte> bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

inline TensorType intVector(uint64_t bytes) {
  return {ElementType::I32, {static_cast<int64_t>(bytes / sizeof(int32_t))}};
}

/// A buffer at the end of the arena so far.
inline Binding addBuffer(Plan &plan, uint64_t bytes) {
  const uint64_t offset =
      (plan.arenaBytes + arenaAlignmentBytes - 1) / arenaAlignmentBytes * arenaAlignmentBytes;
  plan.arenaBytes = offset + bytes;
  return {Binding::Space::Arena, {offset, offset}, bytes};
}

inline Binding addConstant(Plan &plan, std::span<const uint32_t> words) {
  Binding buffer = addBuffer(plan, words.size_bytes());
  plan.constants.push_back({buffer.offsetBytes[0], toBytes(words)});
  return buffer;
}

inline void addState(Plan &plan, std::string name, const Binding &buffer) {
  plan.program.states.push_back({std::move(name), intVector(buffer.bytes)});
  plan.states.push_back(buffer);
}

inline std::unique_ptr<Executor> executorFor(Plan plan) {
  return valueOf(createCudaExecutor(std::make_shared<const Plan>(std::move(plan))));
}

inline std::vector<uint32_t> stateWords(Executor &executor, size_t index) {
  return toWords(valueOf(executor.readState(index)).data);
}

} // namespace evoc::test

#endif
