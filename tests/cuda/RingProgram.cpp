// Lays out the ring program by hand, and computes on the host what it must give.
#include "tests/cuda/RingProgram.h"

#include "runtime/plan/LibraryKernels.h"

#include <algorithm>

namespace evoc::embedded {
std::string_view testKernelsPtx();
} // namespace evoc::embedded

namespace evoc::test {

static Tensor scalar(uint32_t value) { return {{ElementType::I32, {}}, toBytes({&value, 1})}; }

std::vector<Tensor> RingSettings::params() const {
  return {scalar(factor), scalar(faultFrom), scalar(stopFrom)};
}

Plan makeRingPlan(const RingLayout &layout) {
  Plan plan;
  auto addParam = [&](std::string name) {
    plan.program.params.push_back({std::move(name), scalar(0)});
    return plan.params.emplace_back(addBuffer(plan, sizeof(uint32_t)));
  };
  const Binding factor = addParam("factor");
  const Binding faultFrom = addParam("faultFrom");
  const Binding stopFrom = addParam("stopFrom");
  const Binding cellCount = addConstant(plan, {&layout.cellCount, 1});

  const uint64_t cellBytes = layout.cellCount * sizeof(uint32_t);
  const uint64_t even = addBuffer(plan, cellBytes).offsetBytes[0];
  const uint64_t odd = addBuffer(plan, cellBytes).offsetBytes[0];
  const Binding cells{Binding::Space::Arena, {even, odd}, cellBytes};
  const Binding cellsBefore{Binding::Space::Arena, {odd, even}, cellBytes};
  const Binding least = addConstant(plan, std::array{0U});
  addState(plan, "cells", cells);
  addState(plan, "least", least);

  const uint64_t trackOffset = layout.trackSlotBytes - 16;
  const Binding track{Binding::Space::TrackSlot, {trackOffset, trackOffset}, sizeof(uint32_t)};
  plan.program.tracks = {{"leastCell", {ElementType::I32, {}}, trackOffset}};
  plan.program.trackSlotBytes = layout.trackSlotBytes;
  plan.program.checks = {{.isStop = false}, {.isStop = true}};

  std::vector<Step> steps{KernelStep{.name = "seedCells", .arguments = {cellCount, cells}},
                          KernelStep{.name = "check", .arguments = {faultFrom, stopFrom}}};
  if (const TopKKernel topk{layout.cellCount, 1}; layout.withTopK)
    steps.emplace_back(LibraryStep{"least",
                                   "topk",
                                   parametersOf(topk),
                                   {cells},
                                   {least},
                                   addBuffer(plan, topk.scratchBytes())});
  steps.emplace_back(KernelStep{.name = "report", .arguments = {cells, least, track}});
  plan.initialSteps = steps;
  steps[0] = KernelStep{.name = "stepCells", .arguments = {cellCount, factor, cellsBefore, cells}};
  plan.generationSteps = steps;

  const CudaCode::Entry perCell{(layout.cellCount + 31) / 32, 32};
  plan.cudaCode = {std::string(embedded::testKernelsPtx()),
                   {{"seedCells", perCell},
                    {"stepCells", perCell},
                    {"check", {1, 1}},
                    {"report", {1, 1}},
                    {"countTurn", {1, 1}},
                    {"isGeneration", {1, 1}},
                    {"spin", {1, 1}}}};
  return plan;
}

RingOutcome runRingOnHost(const RingLayout &layout, const RingSettings &settings,
                          uint32_t lastGeneration) {
  RingOutcome outcome;
  std::vector<uint32_t> &cells = outcome.cells;
  cells.reserve(layout.cellCount);
  for (uint32_t cell = 0; cell < layout.cellCount; ++cell)
    cells.push_back(static_cast<uint32_t>(settings.seed >> (cell % 33)) + cell);

  for (uint32_t generation = 0; generation <= lastGeneration; ++generation) {
    if (generation > 0) {
      std::ranges::rotate(cells, cells.begin() + 1);
      for (uint32_t &cell : cells)
        cell = cell * settings.factor + generation;
    }
    auto asSigned = [](uint32_t cell) { return static_cast<int32_t>(cell); };
    if (layout.withTopK)
      outcome.least = std::ranges::min_element(cells, {}, asSigned) - cells.begin();
    outcome.tracks.push_back(cells[outcome.least]);
  }
  return outcome;
}

} // namespace evoc::test
