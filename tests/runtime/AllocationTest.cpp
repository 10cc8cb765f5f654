// That a generation on the CPU allocates nothing.
#include "tests/runtime/HostKernels.h"

#include <atomic>

static std::atomic<uint64_t> allocations;

void *operator new(size_t bytes) {
  ++allocations;
  if (void *memory = std::malloc(bytes))
    return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void *memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void *memory, size_t) noexcept { std::free(memory); }

namespace evoc::test {
namespace {

TEST(CpuExecutor, AllocatesNothingInAGeneration) {
  for (const Plan &plan : {selectionPlan(), loopPlan()}) {
    auto executor = create(plan, {3}).value();
    ASSERT_TRUE(succeeds(executor->start(0, {}, ignore)));
    const uint64_t before = allocations;
    ASSERT_GT(before, 0u);
    uint32_t reached = executor->advance(200, ignore)->generation;
    EXPECT_EQ(allocations, before);
    EXPECT_EQ(reached, 200u);
  }
}

} // namespace
} // namespace evoc::test
