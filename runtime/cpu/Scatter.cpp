// One thread makes the updates in turn, with three exceptions. Threads share out groups of updates
// that have no cell in common. To add many wide rows of floats, each thread owns a range of the
// cells, and picks its own updates out of all of them, in order. To add many ints or take their
// least, each thread makes a share of the updates in a copy of the cells.
#include "runtime/cpu/Scatter.h"

#include "runtime/cpu/Vectors.h"
#include "runtime/plan/ScatterUpdate.h"

#include <algorithm>
#include <cstring>
#include <limits>

namespace evoc {
namespace {

template <class T, int64_t Update, size_t Length>
[[gnu::always_inline]] inline void updatePiece(T *row, const T *given) {
  std::array<T, Length> old, other;
  std::memcpy(&old, row, sizeof old);
  std::memcpy(&other, given, sizeof other);
  for (size_t lane = 0; lane < Length; ++lane)
    old[lane] = updated(Update, old[lane], other[lane]);
  std::memcpy(row, &old, sizeof old);
}

/// Of fewer than twice `Length` elements.
template <class T, int64_t Update, size_t Length>
[[gnu::always_inline]] inline void updateRest(T *row, const T *given, size_t count) {
  if (count & Length)
    updatePiece<T, Update, Length>(row, given);
  if constexpr (Length > 1)
    updateRest<T, Update, Length / 2>(row + (count & Length), given + (count & Length), count);
}

/// In pieces of one vector and then of ever less, since most rows are too short for a loop that the
/// compiler unrolls.
template <class T, int64_t Update>
[[gnu::always_inline]] inline void updateRow(T *row, const T *given, size_t width) {
  constexpr size_t length = 32 / sizeof(T);
  size_t column = 0;
#pragma GCC unroll 2
  for (; column + length <= width; column += length)
    updatePiece<T, Update, length>(row + column, given + column);
  if (column < width)
    updateRest<T, Update, length / 2>(row + column, given + column, width - column);
}

template <class Real>
EVOC_VECTORS void addToCells(const ScatterCall &call, uint32_t firstCell, uint32_t endCell) {
  constexpr size_t batch = 1024, rowsAhead = 8, lineBytes = 64, mostFetchedBytes = 512;
  const size_t count = call.kernel.updates, width = call.kernel.width;
  const size_t rowBytes = width * sizeof(Real), fetchedBytes = std::min(rowBytes, mostFetchedBytes);
  const auto *updates = reinterpret_cast<const Real *>(call.updates);
  auto *totals = reinterpret_cast<Real *>(call.cells);
  if (!call.mask && endCell - firstCell == call.kernel.cells) {
    for (size_t i = 0; i < count; ++i)
      if (const uint32_t cell = call.indices[0][i]; cell < endCell)
        updateRow<Real, ScatterCodes::Add>(totals + cell * width, updates + i * width, width);
    return;
  }
  std::array<uint32_t, batch> own;
  for (size_t first = 0; first < count; first += batch) {
    size_t found = 0;
    for (size_t i = first; i < std::min(first + batch, count); ++i) {
      own[found] = i;
      found +=
          (call.indices[0][i] - firstCell < endCell - firstCell) & (!call.mask || call.mask[i]);
    }
    for (size_t i = 0; i < found; ++i) {
      const std::byte *later = call.updates + own[std::min(i + rowsAhead, found - 1)] * rowBytes;
      for (size_t offset = 0; offset < fetchedBytes; offset += lineBytes)
        __builtin_prefetch(later + offset);
      updateRow<Real, ScatterCodes::Add>(totals + call.indices[0][own[i]] * width,
                                         updates + own[i] * width, width);
    }
  }
}

void addRows(const ScatterCall &call, ThreadPool &pool) {
  const struct Job {
    const ScatterCall &call;
    int64_t ranges;
  } job{call, std::min<int64_t>(pool.threads(), call.kernel.cells)};
  ThreadPool::Task addRanges = [](const void *context, uint32_t first, uint32_t end) {
    const auto &[call, ranges] = *static_cast<const Job *>(context);
    const int64_t cells = call.kernel.cells;
    (call.kernel.element == ScatterCodes::F64
         ? addToCells<double>
         : addToCells<float>)(call, cells * first / ranges, cells * end / ranges);
  };
  if (job.ranges == 1)
    return addRanges(&job, 0, 1);
  pool.run(job.ranges, 1, addRanges, &job);
}

template <class T, int64_t Update>
EVOC_VECTORS void updateInTurn(const ScatterCall &call, size_t first, size_t end, T *cells) {
  const size_t width = call.kernel.width;
  const uint32_t cellCount = call.kernel.cells;
  const size_t indexCount = call.kernel.indexCount();
  const int32_t *leading = call.indices[0], *second = call.indices[1];
  const uint32_t secondExtent = call.kernel.laterExtents[0];
  const uint8_t *mask = call.mask;
  const auto *updates = reinterpret_cast<const T *>(call.updates);
  // The commonest kinds have loops of their own, with no test that the others need.
  auto updateElements = [&](auto cellOf) {
    auto updateOne = [&](size_t i) {
      if (const uint32_t cell = cellOf(i); cell < cellCount) [[likely]]
        cells[cell] = updated(Update, cells[cell], updates[i]);
    };
    if (!mask)
      for (size_t i = first; i < end; ++i)
        updateOne(i);
    else
      for (size_t i = first; i < end; ++i)
        if (mask[i])
          updateOne(i);
  };
  if (width == 1 && indexCount == 1)
    return updateElements([&](size_t i) { return leading[i]; });
  if (width == 1 && indexCount == 2)
    return updateElements([&](size_t i) { return leading[i] * secondExtent + second[i]; });
  for (size_t i = first; i < end; ++i) {
    uint32_t cell = leading[i];
    for (size_t axis = 1; axis < indexCount; ++axis)
      cell = cell * call.kernel.laterExtents[axis - 1] + call.indices[axis][i];
    if (cell >= cellCount || (mask && !mask[i]))
      continue;
    updateRow<T, Update>(cells + cell * width, updates + i * width, width);
  }
}

template <class T, int64_t Update>
void updateGroups(const void *context, uint32_t first, uint32_t end) {
  const auto &call = *static_cast<const ScatterCall *>(context);
  const size_t each = call.kernel.updates / call.kernel.groups;
  updateInTurn<T, Update>(call, first * each, end * each, reinterpret_cast<T *>(call.cells));
}

template <class T, int64_t Update> void updateAll(const ScatterCall &call, ThreadPool &pool) {
  constexpr int64_t leastSharedElements = 1 << 13;
  if (call.kernel.groups > 1 && call.kernel.updates * call.kernel.width >= leastSharedElements)
    return pool.run(call.kernel.groups, 1, updateGroups<T, Update>, &call);
  const struct Job {
    const ScatterCall &call;
    int64_t shares, elements;
  } job{call, std::min<int64_t>(pool.threads(), call.kernel.copies()),
        call.kernel.cells * call.kernel.width};
  auto *cells = reinterpret_cast<T *>(call.cells);
  if (job.shares <= 1)
    return updateInTurn<T, Update>(call, 0, call.kernel.updates, cells);
  ThreadPool::Task updateCopies = [](const void *context, uint32_t first, uint32_t end) {
    const auto &[call, shares, elements] = *static_cast<const Job *>(context);
    for (int64_t share = first; share < end; ++share) {
      T *copy = reinterpret_cast<T *>(call.scratch + share * call.kernel.copyBytes());
      std::fill_n(copy, elements,
                  Update == ScatterCodes::Add ? T{} : std::numeric_limits<T>::max());
      updateInTurn<T, Update>(call, call.kernel.updates * share / shares,
                              call.kernel.updates * (share + 1) / shares, copy);
    }
  };
  pool.run(job.shares, 1, updateCopies, &job);
  for (int64_t share = 0; share < job.shares; ++share) {
    const auto *copy = reinterpret_cast<const T *>(call.scratch + share * call.kernel.copyBytes());
    for (int64_t i = 0; i < job.elements; ++i)
      cells[i] = updated(Update, cells[i], copy[i]);
  }
}

} // namespace

void scatter(const ScatterCall &call, ThreadPool &pool) {
  // A narrower row costs little more to add than to pick out.
  constexpr int64_t leastSharedWidth = 16, leastSharedElements = 1 << 18;
  const ScatterKernel &kernel = call.kernel;
  if (kernel.update == ScatterCodes::Add && kernel.element <= ScatterCodes::F64 &&
      kernel.indexCount() == 1 && kernel.width >= leastSharedWidth &&
      kernel.updates * kernel.width >= leastSharedElements)
    return addRows(call, pool);
  withElementOf(kernel.element, [&]<class T>(T) {
    std::array{updateAll<T, ScatterCodes::Set>, updateAll<T, ScatterCodes::Add>,
               updateAll<T, ScatterCodes::Min>}[kernel.update](call, pool);
  });
}

} // namespace evoc
