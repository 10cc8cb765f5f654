#include "runtime/cpu/CodeSampler.h"

#include <csignal>
#include <ctime>

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

namespace evoc {

class CodeSampler::Timer {
public:
  static Timer &ofThisThread() {
    thread_local Timer timer;
    return timer;
  }

  Timer(const Timer &) = delete;
  Timer &operator=(const Timer &) = delete;
  ~Timer() {
    if (exists)
      timer_delete(id);
  }

  void start(CodeSampler &wanted) {
    if (sampler.load(std::memory_order_relaxed) || !exists)
      return;
    sampler = &wanted;
    timer_settime(id, 0, &left, nullptr);
  }

  /// It keeps what is left of the interval, so that short stretches between stops get samples too.
  void stop() {
    if (!sampler.exchange(nullptr))
      return;
    const itimerspec never{};
    timer_settime(id, 0, &never, &left);
    if (left.it_value.tv_nsec == 0)
      left.it_value = interval;
  }

  static void onSignal(int /*number*/, siginfo_t *info, void *interrupted) {
    if (info->si_code != SI_TIMER)
      return;
    CodeSampler *sampler = static_cast<Timer *>(info->si_value.sival_ptr)->sampler;
    if (!sampler)
      return;
    const mcontext_t &registers = static_cast<ucontext_t *>(interrupted)->uc_mcontext;
#ifdef __aarch64__
    const uintptr_t offset = registers.pc - sampler->firstAddress;
#else
    const uintptr_t offset = registers.gregs[REG_RIP] - sampler->firstAddress;
#endif
    if (offset < sampler->counts.size())
      sampler->counts[offset].fetch_add(1, std::memory_order_relaxed);
  }

private:
  /// A sample takes a few microseconds.
  static constexpr timespec interval{.tv_nsec = 199'000};

  Timer() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPROF);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event.sigev_value.sival_ptr = this;
    // glibc has gettid only from 2.30 on.
    event._sigev_un._tid = static_cast<pid_t>(syscall(SYS_gettid));
    exists = timer_create(CLOCK_MONOTONIC, &event, &id) == 0;
  }

  timer_t id{};
  bool exists = false;
  /// Null while it is stopped.
  std::atomic<CodeSampler *> sampler = nullptr;
  itimerspec left{interval, interval};
};

CodeSampler::CodeSampler(std::span<const std::byte> code)
    : firstAddress(reinterpret_cast<uintptr_t>(code.data())), counts(code.size()) {
  struct sigaction action{};
  action.sa_sigaction = Timer::onSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigaction(SIGPROF, &action, nullptr);
}

void CodeSampler::watch() { Timer::ofThisThread().start(*this); }

void CodeSampler::rest() { Timer::ofThisThread().stop(); }

std::map<uint64_t, uint64_t> CodeSampler::samples() const {
  std::map<uint64_t, uint64_t> found;
  for (size_t offset = 0; offset < counts.size(); ++offset)
    if (const uint32_t count = counts[offset].load(std::memory_order_relaxed))
      found[offset] = count;
  return found;
}

} // namespace evoc
