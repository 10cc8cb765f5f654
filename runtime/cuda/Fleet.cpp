#include "runtime/cuda/Fleet.h"

#include "runtime/support/Host.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace evoc::cuda {

/// With so many blocks for each multiprocessor, few idle while the last ones end.
constexpr size_t lanesPerMultiprocessor = 4;
/// All of these are pinned on the host too.
constexpr uint64_t mostArenasBytes = 256 << 20, mostSlotsBytes = 32 << 20, mostSlots = 4096;
/// A launch waits so long for one more lane to ask.
constexpr std::chrono::milliseconds patience(2);
/// If a multiprocessor takes its blocks one by one, a launch lasts as long as Pace wants a batch
/// to.
constexpr uint64_t turnNanoseconds = 50'000'000 / lanesPerMultiprocessor;
/// So much takes less time to bring back with every launch than for each lane to fetch its own.
constexpr uint64_t mostReturnedBytes = 32 << 20;

Expected<void> Fleet::allocate(Mirrored &memory, uint64_t laneBytes) {
  const uint64_t bytes = std::max<uint64_t>(laneBytes * lanes.size(), sizeof(uint32_t));
  memory.laneBytes = laneBytes;
  EVOC_TRY(gpu->allocate(memory.onDevice, bytes, "the runs of the batch"));
  EVOC_TRY(gpu->allocatePinned(memory.onHost, bytes));
  // Whole parts are copied, and so is what nothing has written.
  std::memset(memory.onHost, 0, bytes);
  return gpu->driver().fillWordsAsync(memory.onDevice, 0, bytes / sizeof(uint32_t), stream);
}

Expected<void> Fleet::prepare(size_t wanted) {
  const uint64_t arenaBytes = plan->arenaStrideBytes(), slotBytes = plan->program.trackSlotBytes;
  EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
    const Expected<int> multiprocessors = gpu->attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    EVOC_TRY(multiprocessors);
    wanted = std::min({wanted, lanesPerMultiprocessor * *multiprocessors,
                       mostArenasBytes / std::max<uint64_t>(arenaBytes + slotBytes, 1)});
    // A run may have a watchdog too. Where threads or their memory run out, leave room for the
    // rest.
    const size_t threads = countThreadsThatStart(2 * wanted + 1);
    lanes.resize(threads > 2 * wanted ? wanted : threads / 4);
    slotCount = std::clamp<uint64_t>(
        mostSlotsBytes / std::max<uint64_t>(slotBytes * lanes.size(), 1), 1, mostSlots);
    EVOC_TRY(kernels.use({{launchesChoice, "block"}}));
    EVOC_TRY(gpu->checkMemory(lanes.size() * (arenaBytes + slotCount * slotBytes),
                              kernels.stackBytes(), plan->largestBuffers));
    EVOC_TRY(gpu->createStream(stream));
    EVOC_TRY(gpu->createStream(readStream));
    EVOC_TRY(allocate(controls, sizeof(Control)));
    EVOC_TRY(allocate(arenas, arenaBytes));
    EVOC_TRY(allocate(slots, slotCount * slotBytes));
    EVOC_TRY(abandonSignal.create(*gpu, signal, !plan->program.loopLines.empty()));
    EVOC_TRY(gpu->driver().fillWordsAsync(signal, 0, sizeof(Control) / sizeof(uint32_t), stream));
    return gpu->driver().streamSynchronize(stream);
  }));
  activeLanes = lanes.size();
  dispatcher = std::jthread([this](const std::stop_token &stop) { dispatch(stop); });
  return {};
}

Expected<std::span<const std::byte>> Fleet::readArena(size_t lane) {
  const uint64_t offset = lane * arenas.laneBytes;
  if (lanes[lane].isNewerOnDevice) {
    EVOC_TRY(gpu->withContext([&]() -> Expected<void> {
      EVOC_TRY(gpu->driver().copyToHostAsync(arenas.onHost + offset, arenas.onDevice + offset,
                                             arenas.laneBytes, readStream));
      return gpu->driver().streamSynchronize(readStream);
    }));
    lanes[lane].isNewerOnDevice = false;
  }
  return std::span(arenas.onHost + offset, arenas.laneBytes);
}

void Fleet::writeArena(size_t lane, uint64_t offsetBytes, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, arenas.onHost + lane * arenas.laneBytes + offsetBytes);
  lanes[lane].isNewerOnHost = true;
  lanes[lane].isNewerOnDevice = false;
}

std::span<const std::byte> Fleet::slotOf(size_t lane, uint32_t slot) const {
  const uint64_t bytes = plan->program.trackSlotBytes;
  return {slots.onHost + lane * slots.laneBytes + slot * bytes, bytes};
}

Expected<Control> Fleet::perform(size_t lane, const Control &job) {
  lanes[lane].control = job;
  lanes[lane].control->turnNanoseconds = turnNanoseconds;
  {
    const std::scoped_lock lock(mutex);
    waiting.push_back(lane);
    if (waiting.size() == 1 || waiting.size() >= activeLanes)
      changed.notify_one();
  }
  lanes[lane].isDone.acquire();
  return lanes[lane].control;
}

void Fleet::retireLane() {
  const std::scoped_lock lock(mutex);
  if (waiting.size() >= --activeLanes)
    changed.notify_one();
}

void Fleet::dispatch(const std::stop_token &stop) {
  std::unique_lock lock(mutex);
  while (changed.wait(lock, stop, [&] { return !waiting.empty(); })) {
    for (size_t seen = 0; std::exchange(seen, waiting.size()) < waiting.size();)
      changed.wait_for(lock, patience, [&] { return waiting.size() >= activeLanes; });
    std::vector<size_t> taken = std::exchange(waiting, {});
    lock.unlock();
    std::ranges::sort(taken);
    const Expected<void> outcome = gpu->withContext([&] { return launch(taken); });
    for (size_t lane : taken) {
      if (!outcome)
        lanes[lane].control = tl::unexpected(outcome.error());
      lanes[lane].isDone.release();
    }
    lock.lock();
  }
}

/// Neighbouring lanes share a copy.
Expected<void> Fleet::copy(const Mirrored &memory, const std::vector<size_t> &taken,
                           bool isToDevice) {
  for (size_t first = 0, end = 0; first < taken.size() && memory.laneBytes > 0; first = end) {
    while (end < taken.size() && taken[end] - taken[first] == end - first)
      ++end;
    const uint64_t offset = taken[first] * memory.laneBytes,
                   bytes = (end - first) * memory.laneBytes;
    EVOC_TRY(isToDevice ? gpu->driver().copyToDeviceAsync(memory.onDevice + offset,
                                                          memory.onHost + offset, bytes, stream)
                        : gpu->driver().copyToHostAsync(memory.onHost + offset,
                                                        memory.onDevice + offset, bytes, stream));
  }
  return {};
}

Expected<void> Fleet::launch(const std::vector<size_t> &taken) {
  // The block of a lane that has not asked finds itself past its halt.
  const std::span jobs(reinterpret_cast<Control *>(controls.onHost), taken.back() + 1);
  std::ranges::fill(jobs, Control{.halt = 0, .baseGeneration = 1});
  std::set<bool> phases;
  std::vector<size_t> written;
  for (size_t lane : taken) {
    jobs[lane] = *lanes[lane].control;
    if (std::exchange(lanes[lane].isNewerOnHost, false))
      written.push_back(lane);
    phases.insert(jobs[lane].baseGeneration == 0);
  }
  const Driver &driver = gpu->driver();
  EVOC_TRY(driver.copyToDeviceAsync(controls.onDevice, jobs.data(), jobs.size_bytes(), stream));
  EVOC_TRY(copy(arenas, written, /*isToDevice=*/true));
  const WholeRuns runs{{controls.onDevice, arenas.onDevice, slots.onDevice},
                       signal,
                       static_cast<uint32_t>(jobs.size()),
                       slotCount,
                       static_cast<uint32_t>(plan->program.trackSlotBytes)};
  for (bool isInitial : phases)
    EVOC_TRY(launchNow(driver, kernels.launchOf(runs, isInitial), stream));
  for (size_t lane : taken) {
    const Control &job = *lanes[lane].control;
    const uint64_t offset = lane * slots.laneBytes,
                   bytes = ((job.halt >> 32) - job.baseGeneration + 1) * runs.slotBytes;
    if (bytes > 0)
      EVOC_TRY(
          driver.copyToHostAsync(slots.onHost + offset, slots.onDevice + offset, bytes, stream));
  }
  const bool returnsArenas = taken.size() * arenas.laneBytes <= mostReturnedBytes;
  if (returnsArenas)
    EVOC_TRY(copy(arenas, taken, /*isToDevice=*/false));
  EVOC_TRY(copy(controls, taken, /*isToDevice=*/false));
  EVOC_TRY(driver.streamSynchronize(stream));
  for (size_t lane : taken) {
    lanes[lane].control = jobs[lane];
    lanes[lane].isNewerOnDevice = !returnsArenas;
  }
  return {};
}

} // namespace evoc::cuda
