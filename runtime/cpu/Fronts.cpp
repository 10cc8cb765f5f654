// Sweeps over the points in lexicographic order. Whatever dominates a point has then been seen, and
// the first objective need not be compared. An index of the points so far gives the next one's
// front.
#include "runtime/cpu/Fronts.h"

#include "runtime/cpu/DominanceTree.h"
#include "runtime/plan/LibraryKernels.h"

#include <algorithm>
#include <memory_resource>
#include <utility>

namespace evoc {
namespace {

/// How many come before the first for which `holds` is false. It has no branch on that, which would
/// be mispredicted half of the time.
template <class Items, class Holds> size_t countLeading(const Items &items, Holds holds) {
  size_t low = 0, length = items.size();
  for (; length > 1; length -= length / 2)
    low += holds(items[low + length / 2 - 1]) * (length / 2);
  return low + (length == 1 && holds(items[low]));
}

/// For up to two objectives: the least last key on each front, which ascends.
class FrontEnds {
public:
  FrontEnds(const FrontsCall &call, std::pmr::memory_resource &memory) : call(call), ends(&memory) {
    ends.reserve(call.points);
  }

  int32_t findFront(int32_t point, int32_t /*limit*/) const {
    const int32_t key = lastKeyOf(point);
    return static_cast<int32_t>(countLeading(ends, [=](int32_t end) { return end <= key; }));
  }

  void add(int32_t point, int32_t front) {
    if (std::cmp_equal(front, ends.size()))
      ends.emplace_back();
    ends[front] = lastKeyOf(point);
  }

private:
  int32_t lastKeyOf(int32_t point) const { return call.keyOf(point, call.objectives - 1); }

  const FrontsCall &call;
  std::pmr::vector<int32_t> ends;
};

/// Of one front, the points that its others do not dominate in the last two of three objectives. As
/// the second key rises, their third falls. They lie in short runs, so that an insertion moves few.
class Staircase {
public:
  struct Stair {
    int32_t second, third;
  };

  Staircase(Stair first, std::pmr::memory_resource *memory) : runs(memory) {
    runs.emplace_back(1, first);
  }

  bool dominates(Stair point) const {
    auto isNoLater = [=](Stair stair) { return stair.second <= point.second; };
    const Run &run = runs[findRun(isNoLater)];
    const size_t count = countLeading(run, isNoLater);
    return count > 0 && run[count - 1].third <= point.third;
  }

  /// Of a point that it does not dominate.
  void add(Stair point) {
    constexpr size_t longestRun = 256;
    auto isEarlier = [=](Stair stair) { return stair.second < point.second; };
    auto stays = [=](Stair stair) { return stair.third < point.third; };
    const auto own = runs.begin() + findRun(isEarlier);
    const auto place = own->begin() + countLeading(*own, isEarlier);
    own->insert(own->erase(place, std::find_if(place, own->end(), stays)), point);

    const auto next = runs.erase(own + 1, std::find_if(own + 1, runs.end(), [&](const Run &run) {
                                   return stays(run.back());
                                 }));
    if (next != runs.end())
      next->erase(next->begin(), std::ranges::find_if(*next, stays));
    if (own->size() < longestRun)
      return;
    Run later(own->begin() + longestRun / 2, own->end(), runs.get_allocator());
    own->resize(longestRun / 2);
    runs.insert(next, std::move(later));
  }

private:
  using Run = std::pmr::vector<Stair>;

  /// The last whose first stair it holds for, or else the first.
  template <class Holds> size_t findRun(Holds holds) const {
    return countLeading(std::span(runs).subspan(1),
                        [=](const Run &run) { return holds(run.front()); });
  }

  /// None is empty.
  std::pmr::vector<Run> runs;
};

/// For three objectives.
class Staircases {
public:
  Staircases(const FrontsCall &call, std::pmr::memory_resource &memory)
      : call(call), fronts(&memory) {
    fronts.reserve(call.points);
  }

  /// A front that dominates a point has only such fronts before it, so they can be bisected.
  int32_t findFront(int32_t point, int32_t limit) const {
    const Staircase::Stair stair = stairOf(point);
    const auto wanted = std::span(fronts).first(std::min<size_t>(limit, fronts.size()));
    return static_cast<int32_t>(
        countLeading(wanted, [=](const Staircase &front) { return front.dominates(stair); }));
  }

  void add(int32_t point, int32_t front) {
    if (std::cmp_equal(front, fronts.size()))
      fronts.emplace_back(stairOf(point), fronts.get_allocator().resource());
    else
      fronts[front].add(stairOf(point));
  }

private:
  Staircase::Stair stairOf(int32_t point) const {
    return {call.keyOf(point, 1), call.keyOf(point, 2)};
  }

  const FrontsCall &call;
  std::pmr::vector<Staircase> fronts;
};

bool areEqual(const FrontsCall &call, int32_t a, int32_t b) {
  for (int32_t objective = 0; objective < call.objectives; ++objective)
    if (call.keyOf(a, objective) != call.keyOf(b, objective))
      return false;
  return true;
}

template <class Index> void sweep(const FrontsCall &call, std::pmr::memory_resource &memory) {
  Index index(call, memory);
  std::pmr::vector<int32_t> sizes(call.points, &memory);
  // The first front that is not wanted. It only falls, so the points on it need not be kept.
  int32_t limit = call.points, wanted = 0, lastFront = 0, front = 0;
  for (int32_t place = 0; place < call.points; ++place) {
    const int32_t point = call.order[place];
    if (place == 0 || !areEqual(call, point, call.order[place - 1])) {
      front = index.findFront(point, limit);
      if (front < limit)
        index.add(point, front);
    }
    call.result[point] = front;
    if (front >= limit)
      continue;
    ++sizes[front];
    lastFront = std::max(lastFront, front);
    if (++wanted < call.enough)
      continue;
    while (wanted - sizes[lastFront] >= call.enough)
      wanted -= sizes[lastFront--];
    limit = lastFront + 1;
  }
  for (int32_t point = 0; point < call.points; ++point)
    call.result[point] = std::min(call.result[point], limit);
}

} // namespace

void numberFronts(const FrontsCall &call) {
  // With a standard library whose vectors grow faster than was reckoned, the rest comes from the
  // heap.
  std::pmr::monotonic_buffer_resource memory(
      call.scratch, FrontsKernel{call.points, call.objectives}.scratchBytes());
  if (call.objectives <= 2)
    sweep<FrontEnds>(call, memory);
  else if (call.objectives == 3)
    sweep<Staircases>(call, memory);
  else
    sweep<DominanceTree>(call, memory);
}

} // namespace evoc
