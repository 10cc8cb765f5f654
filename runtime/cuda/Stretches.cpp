#include "runtime/cuda/Stretches.h"

#include "runtime/cuda/CudaLibrary.h"

namespace evoc::cuda {

std::optional<Repeat> deviceRepeatAt(std::span<const Step> steps, size_t index) {
  const auto *entry = std::get_if<JumpStep>(&steps[index]);
  if (!entry || entry->when || entry->target <= index || entry->target > steps.size())
    return std::nullopt;
  const auto *back = std::get_if<JumpStep>(&steps[entry->target - 1]);
  const bool isLoop = back && back->when && back->target == index + 1 &&
                      back->condition.offsetBytes == entry->condition.offsetBytes;
  const Repeat repeat{entry->condition, index + 1, entry->target - (isLoop ? 1U : 0U),
                      entry->target};
  if (nextHostStep(steps.first(repeat.bodyEnd), repeat.first) < repeat.bodyEnd)
    return std::nullopt;
  return repeat;
}

size_t nextHostStep(std::span<const Step> steps, size_t first) {
  while (first < steps.size()) {
    if (std::holds_alternative<KernelStep>(steps[first]) ||
        std::holds_alternative<LibraryStep>(steps[first]))
      ++first;
    else if (const std::optional<Repeat> repeat = deviceRepeatAt(steps, first))
      first = repeat->end;
    else
      break;
  }
  return first;
}

size_t countHostSteps(std::span<const Step> steps) {
  size_t count = 0;
  for (size_t next = nextHostStep(steps, 0); next < steps.size();
       next = nextHostStep(steps, next + 1))
    ++count;
  return count;
}

size_t countLaunches(std::span<const Step> steps) {
  size_t count = 0;
  for (const Step &step : steps) {
    if (const auto *kernel = std::get_if<KernelStep>(&step))
      count += kernel->chunkRows > 0 ? divideRoundingUp(kernel->rows, kernel->chunkRows) : 1;
    else if (const auto *call = std::get_if<LibraryStep>(&step))
      count += libraryLaunchesOf(*findLibraryKernel(call->kernel, call->parameters)).size();
    else
      count += std::holds_alternative<JumpStep>(step) ? 1 : 0;
  }
  return count;
}

} // namespace evoc::cuda
