// Plans for the CPU executor whose kernels jump to C++ functions.
#ifndef EVOC_TESTS_RUNTIME_HOSTKERNELS_H
#define EVOC_TESTS_RUNTIME_HOSTKERNELS_H

#include "runtime/cpu/CpuExecutor.h"
#include "runtime/plan/LibraryKernels.h"
#include "tests/runtime/Helpers.h"

namespace evoc::test {

constexpr int32_t rows = 1001, granule = 16;

inline Binding rowBuffer(uint64_t even, uint64_t odd) {
  return {.offsetBytes = {4096 * even, 4096 * odd}, .bytes = 4 * rows};
}

/// Appends a step whose first buffer is a constant that holds `function`.
inline void addKernel(Plan &plan, std::vector<Step> &steps, CpuKernel function, uint64_t workPerRow,
                      std::vector<Binding> arguments) {
  const uint64_t offsetBytes = 64 * plan.constants.size();
  std::span pointer = std::as_bytes(std::span(&function, 1));
  plan.constants.push_back({offsetBytes, {pointer.begin(), pointer.end()}});
  arguments.insert(arguments.begin(), {.offsetBytes = {offsetBytes, offsetBytes}, .bytes = 8});
  steps.emplace_back(KernelStep{"jump", rows, workPerRow, std::move(arguments)});
}

inline Plan emptyPlan() {
  // int3; mov (%rdi), %rax; jmp *(%rax)
  Tensor image = makeTensor<uint8_t>(ElementType::Bool, {}, {0xcc, 0x48, 0x8b, 0x07, 0xff, 0x20});
  return {.arenaBytes = 2 << 20, .cpuCode = {{"x86-64-v3", image.data, {{"jump", {1, granule}}}}}};
}

inline int32_t *ints(void *buffer) { return static_cast<int32_t *>(buffer); }
inline int32_t bred(int32_t parent, uint32_t generation) {
  return (parent * 31 + generation) % 10007;
}

/// Each row breeds a child, and the lowest `rows` of parents and children survive.
inline Plan selectionPlan() {
  Plan plan = emptyPlan();
  const Binding before = rowBuffer(2, 1), after = rowBuffer(1, 2);
  const Binding children = rowBuffer(3, 3), keep = rowBuffer(4, 4);
  plan.program.states = {{"X", {ElementType::I32, {rows}}}};
  plan.states = {after};
  CpuKernel seed = [](void *const *buffers, Control *control, uint32_t, int32_t row, int32_t end) {
    for (; row < end; ++row)
      ints(buffers[1])[row] = static_cast<int32_t>(control->seed) + 9 * row;
  };
  CpuKernel breed = [](void *const *buffers, Control *, uint32_t generation, int32_t row,
                       int32_t end) {
    EXPECT_TRUE(row % granule == 0 && (end % granule == 0 || end == rows));
    for (; row < end; ++row)
      ints(buffers[2])[row] = bred(ints(buffers[1])[row], generation);
  };
  CpuKernel gather = [](void *const *buffers, Control *, uint32_t, int32_t row, int32_t end) {
    for (; row < end; ++row) {
      int32_t kept = ints(buffers[3])[row];
      ints(buffers[4])[row] = ints(buffers[1 + kept / rows])[kept % rows];
    }
  };
  addKernel(plan, plan.initialSteps, seed, 1, {after});
  addKernel(plan, plan.generationSteps, breed, 10'000, {before, children});
  const TopKKernel topk{int64_t{2} * rows, rows};
  const Binding scratch{.offsetBytes = {1 << 20, 1 << 20}, .bytes = topk.scratchBytes()};
  plan.generationSteps.emplace_back(
      LibraryStep{"best", "topk", parametersOf(topk), {before, children}, {keep}, scratch});
  addKernel(plan, plan.generationSteps, gather, 1000, {before, children, keep, after});
  return plan;
}

inline Expected<std::unique_ptr<Executor>> create(Plan plan, const CpuSettings &settings = {}) {
  return createCpuExecutor(std::make_shared<const Plan>(std::move(plan)), settings);
}

inline const TrackSink ignore = [](uint32_t, std::span<const std::byte>) {};

/// Generation g, unless 3 divides it, has g turns of a loop round 2 turns of another, each of which
/// adds 1 to every row of the state.
inline Plan loopPlan() {
  Plan plan = emptyPlan();
  const Binding sums = rowBuffer(1, 1), counters = rowBuffer(2, 2), flag = rowBuffer(3, 4);
  plan.program.states = {{"sums", {ElementType::I32, {rows}}}};
  plan.states = {sums};
  std::vector<Step> &steps = plan.generationSteps;
  auto addTest = [&](CpuKernel test, bool when, uint32_t target) {
    addKernel(plan, steps, test, 1, {counters, flag});
    steps.emplace_back(JumpStep{flag, when, target});
  };
  CpuKernel skips = [](void *const *buffers, Control *, uint32_t generation, int32_t, int32_t) {
    ints(buffers[1])[0] = ints(buffers[1])[1] = 0;
    *ints(buffers[2]) = generation % 3 == 0;
  };
  CpuKernel add = [](void *const *buffers, Control *, uint32_t, int32_t row, int32_t end) {
    for (; row < end; ++row)
      ++ints(buffers[1])[row];
  };
  CpuKernel innerEnds = [](void *const *buffers, Control *, uint32_t, int32_t, int32_t) {
    *ints(buffers[2]) = ++ints(buffers[1])[0] % 2 == 0;
  };
  CpuKernel outerGoesOn = [](void *const *buffers, Control *, uint32_t generation, int32_t,
                             int32_t) {
    *ints(buffers[2]) = std::cmp_less(++ints(buffers[1])[1], generation);
  };
  addTest(skips, true, 7);
  addKernel(plan, steps, add, 10'000, {sums});
  addTest(innerEnds, false, 2);
  addTest(outerGoesOn, true, 2);
  return plan;
}

} // namespace evoc::test

#endif
