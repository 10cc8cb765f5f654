// The state behind the driver's handles, and what every entry point does first and last.

#ifndef EVOC_TESTS_EMULATOR_CONTEXT_H
#define EVOC_TESTS_EMULATOR_CONTEXT_H

#include "tests/emulator/Fault.h"
#include "tests/emulator/Module.h"
#include "tests/emulator/Scheduler.h"

#include <optional>
#include <set>
#include <source_location>
#include <thread>

#include <unistd.h>

namespace evoc::emulator {

constexpr int driverVersion = 13000;
constexpr Dim3 maxBlock{1024, 1024, 64}, maxGrid{0x7fffffff, 65535, 65535};
constexpr unsigned optInSharedLimitBytes = 227 * 1024;
constexpr unsigned multiprocessors = 132, threadsPerMultiprocessor = 2048;

/// The whole number in an environment variable.
uint64_t settingOf(const char *variable, uint64_t usual = 0);
/// Whether the host may use managed memory while kernels run, as it may not under WSL.
inline bool sharesManagedMemory() { return settingOf("EVOC_EMULATOR_MANAGED", 1) != 0; }

/// A number that no handle has had in this process.
uintptr_t newHandleNumber();

/// Handles are never reused, so a stale one always shows.
template <class Handle, class Object> class Handles {
public:
  explicit Handles(const char *kind) : kind(kind) {}

  Handle add(Object object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): handles are opaque, and never dereferenced.
    auto handle = reinterpret_cast<Handle>(newHandleNumber());
    objects.emplace(handle, std::move(object));
    return handle;
  }
  Object &get(Handle handle) {
    auto found = objects.find(handle);
    if (found == objects.end())
      fail(CUDA_ERROR_INVALID_HANDLE, "the ", kind, " was destroyed or never created");
    return found->second;
  }
  void remove(Handle handle) {
    get(handle);
    objects.erase(handle);
  }

  std::map<Handle, Object> objects;

private:
  const char *kind;
};

struct Graph {
  struct Node {
    Work work;
    std::set<size_t> dependencies; ///< Earlier nodes.
    /// For a conditional node, which has no work until it is instantiated.
    std::shared_ptr<CUgraph> body;
    CUgraphConditionalHandle condition = 0;
    bool isLoop = false;
  };
  /// Those made for it that no node has taken yet.
  std::set<CUgraphConditionalHandle> freeConditions;
  bool isBody = false, isInstantiated = false;
  std::vector<Node> nodes;
  std::map<CUgraphNode, size_t> nodeHandles;
};

struct ExecutableGraph {
  Graph graph;
  std::vector<size_t> queueOfNode;
  Clock lastLaunch;
};

struct Stream;
struct Capture {
  Graph graph;
  Stream *origin = nullptr;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::thread::id thread;
  bool invalidated = false, ended = false;
};

/// A place in a stream: in the order of work, or in the graph that is being captured.
struct Position {
  Clock clock;
  std::shared_ptr<Capture> capture;
  std::set<size_t> lastNodes;
};

struct Stream : Position {
  size_t queue = 0;
  bool blocking = true; ///< Ordered against the legacy default stream.
};

struct Event : Position {
  bool isTimed = false;
  /// The device's clock when it passed the last record.
  std::shared_ptr<uint64_t> microseconds;
};

class Context {
public:
  explicit Context(uint64_t seed);

  Stream &stream(CUstream handle);
  /// The point that new work on a stream must follow.
  Clock startOfNewWork(Stream &stream);
  /// Adds work to a stream, or to the graph that it is capturing.
  void submit(CUstream handle, Work work);
  /// Runs deferred work. A fault in it is sticky.
  void waitFor(const Clock &point);
  void waitForStream(CUstream handle);
  void waitForAll() { waitFor(scheduler.endOfAllWork()); }
  /// Fails, and spoils the capture, if the stream or event is part of one.
  static void forbidCapture(const Position &position, CUresult code);
  /// For the calls that a capture's mode forbids on any stream.
  void forbidDuringAnyCapture();

  Random random;
  Memory memory;
  Machine machine{memory, random};
  Scheduler scheduler{memory.races, random};
  Handles<CUmodule, std::unique_ptr<Module>> modules{"module"};
  Handles<CUfunction, std::shared_ptr<Kernel>> functions{"function"};
  Handles<CUstream, Stream> streams{"stream"};
  Handles<CUevent, Event> events{"event"};
  Handles<CUgraph, Graph> graphs{"graph"};
  Handles<CUgraphExec, ExecutableGraph> executableGraphs{"executable graph"};
  std::set<CUdeviceptr> allocations, managed;
  /// Of each thread that the device can hold. A launch that needs more enlarges it.
  uint64_t stackBytes = 1024;
  /// Only launches advance it, and only by what EVOC_EMULATOR_CLOCK gives them.
  uint64_t microseconds = 0;
  std::thread::id lastSubmitter = std::this_thread::get_id();
  CUresult stickyError = CUDA_SUCCESS;

private:
  /// Lets the calls of other threads in, in the middle of a kernel.
  void pause();

  Stream legacyStream;
  bool isPaused = false;
};

/// The process's one device.
struct Device {
  static Device &get();
  /// The height of the calling thread's stack of contexts, all of which are the primary one.
  static inline thread_local unsigned contextDepth = 0;
  CUcontext primaryHandle() { return reinterpret_cast<CUcontext>(this); }

  /// The process that called cuInit, or 0.
  pid_t owner = 0;
  int retainCount = 0;
  std::unique_ptr<Context> primary;
};

using Caller = std::source_location;

/// Runs the body of an entry point under the driver's lock. A Fault is printed and becomes the
/// result; one with no cause is an answer rather than a mistake, and is not printed.
CUresult enterDriver(const std::function<void(Device &)> &body, Caller caller = Caller::current());
/// The same, for a call that needs cuInit.
CUresult withDevice(const std::function<void(Device &)> &body, Caller caller = Caller::current());
/// The same, for a call that needs a current context in good health.
CUresult withContext(const std::function<void(Context &)> &body, Caller caller = Caller::current());

inline void requireValue(bool holds, const char *cause) {
  if (!holds)
    fail(CUDA_ERROR_INVALID_VALUE, cause);
}

template <class T> T &output(T *pointer) {
  if (!pointer)
    fail(CUDA_ERROR_INVALID_VALUE, "the pointer for a result is null");
  return *pointer;
}

/// Checks a launch and copies its arguments.
Work prepareLaunch(Context &context, const CUDA_KERNEL_NODE_PARAMS &parameters);

} // namespace evoc::emulator

#endif
