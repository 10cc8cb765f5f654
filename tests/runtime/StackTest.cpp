// Kernels have room on the stack, however little the process gives its threads.
#include "runtime/cpu/Coroutine.h"
#include "runtime/cpu/ThreadPool.h"
#include "tests/runtime/HostKernels.h"

#include <latch>
#include <thread>

namespace evoc::test {
namespace {

template <size_t Bytes> [[gnu::noinline]] void useStack() {
  std::array<volatile char, Bytes> frame;
  for (size_t left = Bytes; left > 0; left -= 1024)
    frame[left - 1] = 1;
}

/// Sets what `ulimit -s` sets when a process starts.
class SmallStacks : public testing::Test {
protected:
  void SetUp() override {
    pthread_attr_t small;
    ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 256 << 10);
    ASSERT_EQ(pthread_setattr_default_np(&small), 0);
    pthread_attr_destroy(&small);
  }
  void TearDown() override {
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
  }

  pthread_attr_t usual;
};

TEST_F(SmallStacks, DoNotApplyToThePool) {
  static std::latch allAtWork(3);
  ThreadPool::Task task = [](const void *, uint32_t first, uint32_t) {
    allAtWork.arrive_and_wait();
    if (first > 0)
      useStack<kernelStackBytes>();
  };
  ThreadPool::create(3).value()->run(3, 1, task, nullptr);
}

TEST_F(SmallStacks, DoNotApplyToKernelsOnTheCallingThread) {
  Plan plan = selectionPlan();
  CpuKernel deep = [](void *const *, Control *, uint32_t, int32_t, int32_t) {
    useStack<size_t{2} << 20>();
  };
  addKernel(plan, plan.generationSteps, deep, 1, {});
  auto finalState = [&] {
    auto executor = create(plan, {2}).value();
    EXPECT_TRUE(succeeds(executor->start(0, {}, ignore)));
    EXPECT_TRUE(succeeds(executor->advance(3, ignore)));
    return executor->readState(0)->data;
  };
  std::vector<std::byte> onSmallStack;
  std::thread([&] { onSmallStack = finalState(); }).join();
  EXPECT_EQ(onSmallStack, finalState());
}

} // namespace
} // namespace evoc::test
