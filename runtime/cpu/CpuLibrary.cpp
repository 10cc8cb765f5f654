#include "runtime/cpu/CpuLibrary.h"

#include "runtime/cpu/Fronts.h"
#include "runtime/cpu/Scatter.h"
#include "runtime/cpu/TopK.h"

#include <array>

namespace evoc {
namespace {

int32_t *intsOf(std::span<std::byte> buffer) { return reinterpret_cast<int32_t *>(buffer.data()); }

std::string_view scheduleOf(const TopKKernel &) {
  return "a filter and a radix sort, on one thread";
}

void runKernel(const TopKKernel &kernel, const LibraryBuffers &buffers, ThreadPool &) {
  std::array<ScoreSegment, TopKKernel::maxSegments> segments;
  size_t count = 0;
  for (std::span<std::byte> input : buffers.inputs)
    segments[count++] = {input.data(), static_cast<uint32_t>(input.size() / sizeof(int32_t))};
  selectTopK({segments.data(), count}, kernel.isFloat ? ElementType::F32 : ElementType::I32,
             kernel.largest, {intsOf(buffers.outputs[0]), static_cast<size_t>(kernel.k)},
             buffers.scratch);
}

std::string_view scheduleOf(const WideTopKKernel &) {
  return "a filter and a sort by the leading bits, on one thread";
}

void runKernel(const WideTopKKernel &kernel, const LibraryBuffers &buffers, ThreadPool &) {
  selectWideTopK({reinterpret_cast<const int64_t *>(buffers.inputs[0].data()),
                  static_cast<size_t>(kernel.scores)},
                 {intsOf(buffers.outputs[0]), static_cast<size_t>(kernel.k)}, buffers.scratch);
}

std::string_view scheduleOf(const FrontsKernel &kernel) {
  return kernel.objectives <= 2   ? "a sweep with a binary search, on one thread"
         : kernel.objectives == 3 ? "a sweep with a staircase for each front, on one thread"
                                  : "a sweep with a tree of bounds, 16 at a time, on one thread";
}

void runKernel(const FrontsKernel &kernel, const LibraryBuffers &buffers, ThreadPool &) {
  numberFronts({static_cast<int32_t>(kernel.points), static_cast<int32_t>(kernel.objectives),
                static_cast<int32_t>(kernel.enough), intsOf(buffers.inputs[0]),
                intsOf(buffers.inputs[1]), intsOf(buffers.outputs[0]), buffers.scratch});
}

std::string_view scheduleOf(const ScatterKernel &) {
  return "in turn; threads share many wide rows of floats, and many ints for few cells";
}

void runKernel(const ScatterKernel &kernel, const LibraryBuffers &buffers, ThreadPool &pool) {
  ScatterCall call{kernel,  buffers.inputs[0].data(),  {},
                   nullptr, buffers.outputs[0].data(), buffers.scratch};
  for (size_t axis = 0; axis < kernel.indexCount(); ++axis)
    call.indices[axis] = intsOf(buffers.inputs[1 + axis]);
  if (buffers.inputs.size() > 1 + kernel.indexCount())
    call.mask = reinterpret_cast<const uint8_t *>(buffers.inputs.back().data());
  scatter(call, pool);
}

} // namespace

void runOnCpu(const LibraryKernel &kernel, const LibraryBuffers &buffers, ThreadPool &pool) {
  std::visit([&](const auto &each) { runKernel(each, buffers, pool); }, kernel);
}

std::string_view describeOnCpu(const LibraryKernel &kernel) {
  return std::visit([](const auto &each) { return scheduleOf(each); }, kernel);
}

} // namespace evoc
