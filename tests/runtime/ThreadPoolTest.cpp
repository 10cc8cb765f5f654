// The pool's promises: every unit once, results visible, and no thread waited for in vain.
#include "runtime/cpu/ThreadPool.h"

#include "runtime/support/Host.h"
#include "tests/runtime/Helpers.h"

#include <algorithm>
#include <latch>
#include <map>
#include <thread>

#include <sched.h>
#include <xmmintrin.h>

namespace evoc::test {
namespace {

template <class Body> void runOn(ThreadPool &pool, uint32_t units, uint32_t least, Body body) {
  pool.run(
      units, least,
      [](const void *context, uint32_t first, uint32_t end) {
        (*static_cast<const Body *>(context))(first, end);
      },
      &body);
}

TEST(ThreadPool, RunsEveryUnitOnceInJobAfterJob) {
  for (int threads : {1, 2, 3, 7}) {
    auto pool = ThreadPool::create(threads).value();
    for (uint32_t job = 0; job < 2000; ++job) {
      // Plain memory, so that ThreadSanitizer sees a missing ordering.
      std::vector<int> visits(job * 37 % 300);
      runOn(*pool, visits.size(), job % 9, [&](uint32_t first, uint32_t end) {
        if (job % 100 == 0)
          std::this_thread::yield();
        for (uint32_t i = first; i < end; ++i)
          ++visits[i];
      });
      ASSERT_EQ(std::ranges::count(visits, 1), std::ssize(visits)) << threads << " threads";
    }
  }
}

TEST(ThreadPool, WakesEverySleeperOnItsOwnShareWithStandardModes) {
  constexpr int threads = 5;
  const unsigned usualModes = _mm_getcsr();
  _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
  auto pool = ThreadPool::create(threads).value();
  _mm_setcsr(usualModes);

  std::map<std::thread::id, uint32_t> firstUnitOf;
  for (int job = 0; job < 3; ++job) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    std::latch allAtWork(threads);
    std::mutex mutex;
    runOn(*pool, 10 * threads, 10, [&](uint32_t first, uint32_t) {
      allAtWork.arrive_and_wait();
      std::lock_guard lock(mutex);
      EXPECT_EQ(firstUnitOf.emplace(std::this_thread::get_id(), first).first->second, first);
      EXPECT_EQ(_MM_GET_ROUNDING_MODE(), unsigned{_MM_ROUND_NEAREST});
    });
  }
  EXPECT_EQ(std::ssize(firstUnitOf), threads);
  EXPECT_EQ(firstUnitOf[std::this_thread::get_id()], 0u);
}

TEST(ThreadPool, StealsFromAThreadThatIsStuck) {
  constexpr uint32_t units = 100;
  auto pool = ThreadPool::create(2).value();
  std::atomic<uint32_t> finished = 0;
  runOn(*pool, units, 1, [&](uint32_t first, uint32_t end) {
    while (first == 0 && finished < units - end)
      std::this_thread::yield();
    finished += end - first;
  });
  EXPECT_EQ(finished, units);
}

TEST(ThreadPool, WaitsForASlowWorker) {
  auto pool = ThreadPool::create(2).value();
  std::latch bothAtWork(2);
  bool workerFinished = false;
  runOn(*pool, 2, 1, [&](uint32_t first, uint32_t) {
    bothAtWork.arrive_and_wait();
    if (first == 1) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      workerFinished = true;
    }
  });
  EXPECT_TRUE(workerFinished);
}

using Cores = InFolder;

TEST_F(Cores, FollowAffinity) {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(availableCores(), 1);
  }).join();
}

TEST_F(Cores, FollowTheTightestAncestorInCgroupVersion2) {
  writeFile(path("proc/self/cgroup"), "0::/a/b\n");
  writeFile(path("sys/fs/cgroup/a/b/cpu.max"), "max 100000\n");
  EXPECT_EQ(cgroupCoreLimit(folder), std::nullopt);
  writeFile(path("sys/fs/cgroup/cpu.max"), "800000 100000\n");
  EXPECT_EQ(cgroupCoreLimit(folder), 8);
  writeFile(path("sys/fs/cgroup/a/cpu.max"), "250000 100000\n");
  EXPECT_EQ(cgroupCoreLimit(folder), 3);
}

TEST_F(Cores, FollowCgroupVersion1) {
  writeFile(path("proc/self/cgroup"), "3:cpuset:/other\n2:cpu,cpuacct:/job\n");
  writeFile(path("sys/fs/cgroup/cpu/job/cpu.cfs_period_us"), "100000\n");
  writeFile(path("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us"), "-1\n");
  EXPECT_EQ(cgroupCoreLimit(folder), std::nullopt);
  writeFile(path("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us"), "200000\n");
  EXPECT_EQ(cgroupCoreLimit(folder), 2);
}

using HostMemory = InFolder;

TEST_F(HostMemory, FollowsTheTightestCgroupOfEitherVersion) {
  writeFile(path("proc/self/cgroup"), "4:memory:/job\n0::/a/b\n");
  writeFile(path("sys/fs/cgroup/a/b/memory.max"), "max\n");
  EXPECT_EQ(cgroupMemoryLimitBytes(folder), std::nullopt);
  writeFile(path("sys/fs/cgroup/a/memory.max"), "6442450944\n");
  EXPECT_EQ(cgroupMemoryLimitBytes(folder), uint64_t{6} << 30);
  writeFile(path("sys/fs/cgroup/memory/job/memory.limit_in_bytes"), "4096\n");
  EXPECT_EQ(cgroupMemoryLimitBytes(folder), 4096u);
}

} // namespace
} // namespace evoc::test
