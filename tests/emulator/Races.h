// Finds conflicting accesses that nothing orders: between threads, blocks and streams.
// Launches, copies and blocks run one at a time under one clock, so the time of an earlier access
// tells which of them made it, and which barriers have passed since.

#ifndef EVOC_TESTS_EMULATOR_RACES_H
#define EVOC_TESTS_EMULATOR_RACES_H

#include "tests/emulator/Code.h"

#include <map>

namespace evoc::emulator {

struct Access {
  uint32_t time = 0; ///< 0: never.
  uint32_t line : 21 = 0;
  uint32_t thread : 10 = 0;
  uint32_t strong : 1 = 0;
};

/// The accesses to a range of memory that a later one could conflict with.
class History {
public:
  explicit History(uint64_t sizeBytes) : pages((sizeBytes + pageBytes - 1) / pageBytes) {}

private:
  friend class RaceDetector;
  static constexpr uint64_t pageBytes = 1024;

  struct Cell {
    Access plainWrite, strongWrite;
    std::array<Access, 2> reads; ///< Two that are unordered: no writer can be both of them.
    uint32_t nonCoherentReadTime = 0;
  };
  /// Empty until touched; then a cell for each word, or for each byte once a word is split.
  std::vector<std::vector<Cell>> pages;
};

/// The time that one piece of stream work took.
struct Span {
  uint32_t begin, end;
  std::string name;
};

enum class Use : uint8_t { Read, NonCoherentRead, Write };

class RaceDetector {
public:
  /// `unordered`: the finished work that this work did not wait for.
  void beginWork(std::vector<const Span *> unordered);
  /// The next launch of work that has several, in order.
  void beginPart();
  Span endWork(std::string name) { return {spanStart, ++now, std::move(name)}; }
  void beginBlock();
  void passBarrier();
  void passWarpBarrier(unsigned warp, LaneMask members);
  /// One block comes before another by a barrier, a fence and an atomic in the first, and an atomic
  /// on the same word, a fence and a barrier in the second. One thread of each does all three.
  void passFence(unsigned thread);
  void passAtomic(unsigned thread, const void *word);

  /// Records an access, and fails if it races. `perBlock`: the memory is new in each block.
  void touch(History &history, uint64_t offset, uint64_t sizeBytes, Use use, Access access,
             bool perBlock);

private:
  /// For some blocks of the launch, by the time of their start: up to when they are ordered.
  using Handover = std::map<uint32_t, uint32_t>;

  static void merge(Handover &into, const Handover &from);
  const Span *findUnordered(uint32_t time) const;
  bool precedes(Access earlier, unsigned thread) const;
  void checkAgainstWrites(const History::Cell &cell, Access access) const;
  void read(History::Cell &cell, Access access, Use use) const;
  void write(History::Cell &cell, Access access) const;
  [[noreturn]] void report(Access earlier, const char *verb) const;

  uint32_t now = 1, spanStart = 1, workStart = 1, blockStart = 1, barrierTime = 1;
  uint32_t settledBefore = 1; ///< All earlier work is ordered before the current work.
  uint32_t horizon = 1;       ///< Accesses before this do not matter to the current one.
  std::vector<const Span *> unorderedWork;
  /// What has been released through each word; by thread, what its atomics would release and what
  /// they have seen; and what the block has acquired, and will have after its next barrier.
  std::map<const void *, Handover> released;
  std::map<unsigned, Handover> fenced, seen;
  Handover acquired, acquiredAtBarrier;
  /// For each thread, the time up to which it has synchronised with each lane of its warp.
  std::array<std::array<uint32_t, warpLanes>, maxBlockThreads> synchronised{};
};

} // namespace evoc::emulator

#endif
