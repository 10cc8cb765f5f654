// Each thread owns a range of the cells, and picks its own updates out of all of them, in order.
// There are no more ranges than threads, so one thread reads the updates straight through.
#include "runtime/cpu/AddRows.h"

#include "runtime/cpu/Vectors.h"

#include <algorithm>

namespace evoc {
namespace {

template <class Real> EVOC_VECTORS void addRow(Real *total, const Real *update, size_t width) {
  using Reals [[gnu::vector_size(32)]] = Real;
  constexpr size_t length = sizeof(Reals) / sizeof(Real);
  size_t column = 0;
#pragma GCC unroll 4
  for (; column + length <= width; column += length) {
    const Reals sum = vectors::load<Reals>(total + column) + vectors::load<Reals>(update + column);
    std::memcpy(total + column, &sum, sizeof sum);
  }
  for (; column < width; ++column)
    total[column] += update[column];
}

template <class Real>
EVOC_VECTORS void addToCells(const AddRowsCall &call, uint32_t firstCell, uint32_t endCell) {
  constexpr size_t batch = 1024, rowsAhead = 8, lineBytes = 64, mostFetchedBytes = 512;
  const size_t count = call.kernel.updates, width = call.kernel.width;
  const size_t rowBytes = width * sizeof(Real), fetchedBytes = std::min(rowBytes, mostFetchedBytes);
  const auto *updates = reinterpret_cast<const Real *>(call.updates);
  auto *totals = reinterpret_cast<Real *>(call.totals);
  if (!call.mask && endCell - firstCell == call.kernel.cells) {
    for (size_t i = 0; i < count; ++i)
      if (const uint32_t cell = call.targets[i]; cell < endCell)
        addRow(totals + cell * width, updates + i * width, width);
    return;
  }
  std::array<uint32_t, batch> own;
  for (size_t first = 0; first < count; first += batch) {
    size_t found = 0;
    for (size_t i = first; i < std::min(first + batch, count); ++i) {
      own[found] = i;
      found += (call.targets[i] - firstCell < endCell - firstCell) & (!call.mask || call.mask[i]);
    }
    for (size_t i = 0; i < found; ++i) {
      const std::byte *later = call.updates + own[std::min(i + rowsAhead, found - 1)] * rowBytes;
      for (size_t offset = 0; offset < fetchedBytes; offset += lineBytes)
        __builtin_prefetch(later + offset);
      addRow(totals + call.targets[own[i]] * width, updates + own[i] * width, width);
    }
  }
}

} // namespace

void addRows(const AddRowsCall &call, ThreadPool &pool) {
  const struct Job {
    const AddRowsCall &call;
    int64_t ranges;
  } job{call, std::min<int64_t>(pool.threads(), call.kernel.cells)};
  ThreadPool::Task addRanges = [](const void *context, uint32_t first, uint32_t end) {
    const auto &[call, ranges] = *static_cast<const Job *>(context);
    const int64_t cells = call.kernel.cells;
    (call.kernel.isWide ? addToCells<double> : addToCells<float>)(call, cells * first / ranges,
                                                                  cells * end / ranges);
  };
  if (job.ranges == 1)
    return addRanges(&job, 0, 1);
  pool.run(job.ranges, 1, addRanges, &job);
}

} // namespace evoc
