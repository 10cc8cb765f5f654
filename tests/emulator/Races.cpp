// The happens-before rules behind RaceDetector.

#include "tests/emulator/Races.h"

#include "tests/emulator/Fault.h"

#include <algorithm>
#include <utility>

namespace evoc::emulator {

void RaceDetector::beginWork(std::vector<const Span *> unordered) {
  beginPart();
  settledBefore = spanStart = now;
  unorderedWork = std::move(unordered);
  for (const Span *span : unorderedWork)
    settledBefore = std::min(settledBefore, span->begin);
}

void RaceDetector::beginPart() {
  workStart = blockStart = barrierTime = ++now;
  released.clear();
}

void RaceDetector::beginBlock() {
  blockStart = barrierTime = ++now;
  fenced.clear();
  seen.clear();
  acquired.clear();
  acquiredAtBarrier.clear();
}

void RaceDetector::merge(Handover &into, const Handover &from) {
  for (auto [start, end] : from)
    into[start] = std::max(into[start], end);
}

void RaceDetector::passBarrier() {
  barrierTime = ++now;
  merge(acquired, std::exchange(acquiredAtBarrier, {}));
}

void RaceDetector::passFence(unsigned thread) {
  fenced[thread] = {{blockStart, barrierTime}};
  merge(acquiredAtBarrier, seen[thread]);
}

void RaceDetector::passAtomic(unsigned thread, const void *word) {
  if (auto found = released.find(word); found != released.end())
    merge(seen[thread], found->second);
  if (auto found = fenced.find(thread); found != fenced.end())
    merge(released[word], found->second);
}

void RaceDetector::passWarpBarrier(unsigned warp, LaneMask members) {
  ++now;
  auto *lanes = &synchronised[warp * warpLanes];
  std::array<uint32_t, warpLanes> joined{};
  for (unsigned lane = 0; lane < warpLanes; ++lane) {
    if (!(members >> lane & 1))
      continue;
    for (unsigned other = 0; other < warpLanes; ++other)
      joined[other] = std::max(joined[other], lanes[lane][other]);
    joined[lane] = now;
  }
  for (unsigned lane = 0; lane < warpLanes; ++lane)
    if (members >> lane & 1)
      lanes[lane] = joined;
}

const Span *RaceDetector::findUnordered(uint32_t time) const {
  for (const Span *span : unorderedWork)
    if (span->begin <= time && time < span->end)
      return span;
  return nullptr;
}

inline bool RaceDetector::precedes(Access earlier, unsigned thread) const {
  if (earlier.time < horizon)
    return true;
  if (earlier.time < workStart)
    return !findUnordered(earlier.time);
  if (earlier.time < blockStart) {
    auto after = acquired.upper_bound(earlier.time);
    return after != acquired.begin() && earlier.time < std::prev(after)->second;
  }
  if (earlier.time < barrierTime || earlier.thread == thread)
    return true;
  return earlier.thread / warpLanes == thread / warpLanes &&
         earlier.time < synchronised[thread][earlier.thread % warpLanes];
}

void RaceDetector::report(Access earlier, const char *verb) const {
  if (earlier.time < workStart)
    fail(undefinedBehaviour, "race with ", findUnordered(earlier.time)->name, ", which ", verb,
         " it on another stream with no wait in between");
  fail(undefinedBehaviour, "race with thread ", unsigned{earlier.thread},
       earlier.time < blockStart ? " of another block" : "", ", which ", verb, " it at PTX line ",
       unsigned{earlier.line}, earlier.time < blockStart ? "" : " with no barrier in between");
}

inline void RaceDetector::checkAgainstWrites(const History::Cell &cell, Access access) const {
  if (!precedes(cell.plainWrite, access.thread))
    report(cell.plainWrite, "wrote");
  if (!access.strong && !precedes(cell.strongWrite, access.thread))
    report(cell.strongWrite, "wrote");
}

inline void RaceDetector::read(History::Cell &cell, Access access, Use use) const {
  checkAgainstWrites(cell, access);
  if (use == Use::NonCoherentRead &&
      std::max(cell.plainWrite.time, cell.strongWrite.time) >= workStart)
    fail(undefinedBehaviour, "ld.global.nc of memory that this launch wrote");
  if (use == Use::NonCoherentRead)
    cell.nonCoherentReadTime = now;

  // A plain read conflicts with more than a strong one does, so one of them stays if it can matter.
  auto &[first, second] = cell.reads;
  auto isPlain = [&](Access earlier) { return !earlier.strong && earlier.time >= horizon; };
  if (precedes(first, access.thread) && !(access.strong && isPlain(first))) {
    first = access;
    return;
  }
  if (access.strong && isPlain(second) && !isPlain(first))
    return;
  // A warp barrier can order two reads of one warp at a stroke, so another warp's says more.
  bool widens = std::min(first.time, second.time) >= blockStart &&
                first.thread / warpLanes == second.thread / warpLanes &&
                first.thread / warpLanes != access.thread / warpLanes;
  if (precedes(second, access.thread) || widens || (second.strong && !access.strong))
    second = access;
}

inline void RaceDetector::write(History::Cell &cell, Access access) const {
  checkAgainstWrites(cell, access);
  for (Access earlier : cell.reads)
    if (!(earlier.strong && access.strong) && !precedes(earlier, access.thread))
      report(earlier, "read");
  if (cell.nonCoherentReadTime >= workStart)
    fail(undefinedBehaviour, "a write to memory that this launch read with ld.global.nc");
  if (!access.strong)
    cell.plainWrite = access;
  else if (precedes(cell.strongWrite, access.thread))
    cell.strongWrite = access;
}

void RaceDetector::touch(History &history, uint64_t offset, uint64_t sizeBytes, Use use,
                         Access access, bool perBlock) {
  constexpr uint64_t pageBytes = History::pageBytes, pageWords = pageBytes / 4;
  access.time = now;
  horizon = perBlock ? blockStart : settledBefore;
  while (sizeBytes) {
    std::vector<History::Cell> &page = history.pages[offset / pageBytes];
    uint64_t begin = offset % pageBytes, end = std::min(pageBytes, begin + sizeBytes);
    if (page.empty())
      page.resize(pageWords);
    if ((begin | end) % 4 && page.size() == pageWords) {
      page.resize(pageBytes);
      for (uint64_t byte = pageBytes - 1; byte > 0; --byte)
        page[byte] = page[byte / 4];
    }
    unsigned shift = page.size() == pageWords ? 2 : 0;
    for (uint64_t cell = begin >> shift; cell < end >> shift; ++cell) {
      if (use == Use::Write)
        write(page[cell], access);
      else
        read(page[cell], access, use);
    }
    offset += end - begin;
    sizeBytes -= end - begin;
  }
}

} // namespace evoc::emulator
