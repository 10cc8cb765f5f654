// The driver's rules: look-up, contexts, handles, launches, streams and graphs.

#include "tests/emulator/Harness.h"

#include <array>
#include <bit>
#include <set>
#include <thread>

namespace evoc::emulator {
namespace {

constexpr CUresult invalid = CUDA_ERROR_INVALID_VALUE;

class Driver : public Emulator {
protected:
  void SetUp() override {
    Emulator::SetUp();
    increment =
        load(Snippet{"ld.b32 %r0, [%own]; add.u32 %r0, %r0, 1; st.b32 [%own], %r0;"}.text());
    buffer = upload({0, 0});
    EXPECT_OK(cuStreamCreate(&first, CU_STREAM_NON_BLOCKING));
    EXPECT_OK(cuStreamCreate(&second, CU_STREAM_NON_BLOCKING));
    EXPECT_OK(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    EXPECT_OK(cuMemAllocHost(reinterpret_cast<void **>(&pinned), 8));
    pinned[0] = pinned[1] = 99;
  }
  void order(CUstream earlier, CUstream later) {
    EXPECT_OK(cuEventRecord(event, earlier));
    EXPECT_OK(cuStreamWaitEvent(later, event, 0));
  }
  void addOne(CUstream stream, unsigned word = 0) {
    EXPECT_OK(launch(increment, 1, 1, buffer + 4 * word, stream));
  }
  void beginCapture() { EXPECT_OK(cuStreamBeginCapture(first, CU_STREAM_CAPTURE_MODE_GLOBAL)); }
  CUresult replay(unsigned times) {
    CUgraphExec executable = nullptr;
    EXPECT_OK(cuGraphInstantiate(&executable, graph, 0));
    EXPECT_OK(cuGraphDestroy(graph));
    EXPECT_OK(cuGraphUpload(executable, first));
    for (unsigned i = 0; i < times; ++i)
      EXPECT_OK(cuGraphLaunch(executable, first));
    EXPECT_OK(cuGraphExecDestroy(executable));
    return cuStreamSynchronize(first);
  }

  CUfunction increment = nullptr;
  CUdeviceptr buffer = 0;
  CUstream first = nullptr, second = nullptr;
  CUevent event = nullptr;
  CUgraph graph = nullptr;
  uint32_t *pinned = nullptr;
};

TEST_F(Driver, FindsFunctionsByNameAndVersion) {
  auto find = [](const char *name, int version) {
    void *function = &version;
    CUdriverProcAddressQueryResult status{};
    EXPECT_OK(cuGetProcAddress(name, &function, version, 0, &status));
    return std::pair(function, status);
  };
  auto missing = [](auto status) { return std::pair<void *, decltype(status)>(nullptr, status); };
  EXPECT_EQ(find("cuMemAlloc", 12000),
            std::pair(reinterpret_cast<void *>(cuMemAlloc), CU_GET_PROC_ADDRESS_SUCCESS));
  EXPECT_EQ(find("cuMemAlloc_v2", 12000), missing(CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND));
  EXPECT_EQ(find("cuGraphLaunch", 9000), missing(CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT));
}

TEST_F(Driver, DescribesItself) {
  std::array<char, 64> name{};
  int major = 0;
  const char *text = nullptr;
  EXPECT_OK(cuDeviceGetName(name.data(), name.size(), 0));
  EXPECT_STREQ(name.data(), "evoc PTX emulator");
  EXPECT_OK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0));
  EXPECT_EQ(major, 9);
  EXPECT_OK(cuGetErrorName(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT_STREQ(text, "CUDA_ERROR_OUT_OF_MEMORY");
  EXPECT_REFUSED(cuDeviceGet(&major, 1), CUDA_ERROR_INVALID_DEVICE, "no device 1");
}

TEST_F(Driver, EachThreadNeedsACurrentContext) {
  CUcontext context = nullptr;
  EXPECT_OK(cuCtxGetCurrent(&context));
  std::thread([&] {
    EXPECT_REFUSED(cuCtxSynchronize(), CUDA_ERROR_INVALID_CONTEXT, "no current context");
    EXPECT_OK(cuCtxSetCurrent(context));
    EXPECT_OK(cuCtxSynchronize());
  }).join();
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
  EXPECT_REFUSED(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED, "released");
  EXPECT_REFUSED(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT, "not a retained");
  EXPECT_OK(cuDevicePrimaryCtxRetain(&context, 0));
}

TEST_F(Driver, ALoadErrorGoesToTheLog) {
  std::array<char, 16> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void *, 2> values{log.data(), std::bit_cast<void *>(log.size())};
  CUmodule module = nullptr;
  EXPECT_REFUSED(cuModuleLoadDataEx(&module, "\njunk", 2, options.data(), values.data()),
                 CUDA_ERROR_INVALID_PTX, "expected '.version'");
  EXPECT_STREQ(log.data(), "PTX line 2: exp");
  EXPECT_REFUSED(cuModuleLoadData(&module, ".version 9.1"), CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
                 "newer");
}

TEST_F(Driver, AKernelsArgumentsHaveALimit) {
  auto withArguments = [](int count) {
    std::string text = ".version 8.0 .target sm_90 .address_size 64 .entry k(.param .u64 first";
    for (int i = 1; i < count; ++i)
      text += ", .param .u64 a" + std::to_string(i);
    return text + ") { ret; }";
  };
  CUmodule module = nullptr;
  EXPECT_OK(cuModuleLoadData(&module, withArguments(544).c_str()));
  EXPECT_REFUSED(cuModuleLoadData(&module, withArguments(545).c_str()), CUDA_ERROR_INVALID_PTX,
                 "4360 bytes of arguments");
}

TEST_F(Driver, AStackIsReservedForEveryThreadOfTheDevice) {
  size_t before = 0, after = 0, total = 0;
  EXPECT_OK(cuMemGetInfo(&before, &total));
  EXPECT_OK(launch(load(Snippet{".local .b8 stack[2048];"}.text()), 1, 1, buffer));
  EXPECT_OK(cuMemGetInfo(&after, &total));
  EXPECT_EQ(before - after, size_t{1024} * 132 * 2048);
  CUfunction deep = load(Snippet{".local .b8 stack[65536];"}.text());
  EXPECT_REFUSED(launch(deep, 1, 1, buffer), CUDA_ERROR_OUT_OF_MEMORY, "the stacks of kernel k");
}

TEST_F(Driver, AForkedChildCannotUseIt) {
  EXPECT_EXIT(_exit(cuInit(0)), testing::ExitedWithCode(CUDA_ERROR_NOT_INITIALIZED), "forked");
}

TEST_F(Driver, EveryTruncatedModuleIsRefusedOrHasNoKernel) {
  std::string text = Snippet{"a: @%p0 ld.v2.b32 {%r0, %r1}, [%own+8]; { bra a; }"}.text();
  testing::internal::CaptureStderr();
  for (size_t length = 0; length < text.rfind('}'); ++length) {
    CUmodule module = nullptr;
    if (cuModuleLoadData(&module, text.substr(0, length).c_str()) == CUDA_SUCCESS) {
      EXPECT_EQ(cuModuleGetFunction(&increment, module, "k"), CUDA_ERROR_NOT_FOUND);
    }
  }
  testing::internal::GetCapturedStderr();
}

TEST_F(Driver, StaleHandlesAreRefused) {
  CUmodule module = nullptr;
  EXPECT_OK(cuStreamDestroy(first));
  EXPECT_REFUSED(cuStreamSynchronize(first), CUDA_ERROR_INVALID_HANDLE, "stream was destroyed");
  EXPECT_OK(cuEventDestroy(event));
  EXPECT_REFUSED(cuEventRecord(event, second), CUDA_ERROR_INVALID_HANDLE, "event was destroyed");
  EXPECT_OK(cuModuleLoadData(&module, Snippet{}.text().c_str()));
  EXPECT_OK(cuModuleGetFunction(&increment, module, "k"));
  EXPECT_OK(cuModuleUnload(module));
  EXPECT_REFUSED(launch(increment, 1, 1, buffer), CUDA_ERROR_INVALID_HANDLE, "unloaded");
  EXPECT_OK(cuMemFreeHost(pinned));
  EXPECT_REFUSED(cuMemFreeHost(pinned), invalid, "live pinned memory");
}

TEST_F(Driver, FreedMemoryIsGone) {
  size_t before = 0, after = 0, total = 0;
  EXPECT_OK(cuMemGetInfo(&before, &total));
  EXPECT_OK(cuMemFree(buffer));
  EXPECT_OK(cuMemGetInfo(&after, &total));
  EXPECT_EQ(after, before + 8);
  EXPECT_REFUSED(cuMemFree(buffer), invalid, "live allocation");
  EXPECT_REFUSED(cuMemAlloc(&buffer, total + 1), CUDA_ERROR_OUT_OF_MEMORY, "bytes asked for");
  addOne(first);
  EXPECT_REFUSED(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS, "freed memory");
}

TEST_F(Driver, CopiesAndFillsAreChecked) {
  CUdeviceptr other = 0;
  EXPECT_OK(cuMemAlloc(&other, 12));
  EXPECT_REFUSED(cuMemcpyDtoD(other, buffer, 12), invalid, "out of bounds");
  EXPECT_REFUSED(cuMemcpyHtoD(other, pinned, 12), invalid, "of pinned host memory");
  EXPECT_REFUSED(cuMemcpyDtoD(other + 4, other, 8), invalid, "overlap");
  EXPECT_REFUSED(cuMemsetD32(other + 2, 0, 1), invalid, "misaligned");
  EXPECT_OK(cuMemsetD8(other + 1, 7, 4));
  EXPECT_OK(cuMemcpyDtoD(buffer, other + 1, 8));
  EXPECT_EQ(download(buffer, 1), Words{0x07070707});
  EXPECT_REFUSED(cuMemcpyDtoH(pinned, buffer, 8), undefined, "unwritten memory at offset 4");
}

TEST_F(Driver, LaunchShapesAreChecked) {
  CUfunction empty = load(Snippet{}.text());
  EXPECT_REFUSED(launch(empty, 0, 1, buffer), invalid, "grid dimension x is 0");
  EXPECT_REFUSED(launch(empty, 1, 1025, buffer), invalid, "block dimension x is 1025");
  EXPECT_REFUSED(cuLaunchKernel(empty, 1, 1, 1, 64, 32, 1, 0, first, nullptr, nullptr), invalid,
                 "2048 threads");
  EXPECT_REFUSED(cuLaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, first, nullptr, nullptr), invalid,
                 "argument 0 is missing");
  EXPECT_OK(launch(empty, 1, 1024, buffer, first, 48 * 1024 - 256));
  EXPECT_REFUSED(launch(empty, 1, 1, buffer, first, 48 * 1024), invalid, "dynamic shared memory");
  EXPECT_OK(cuFuncSetAttribute(empty, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 48 * 1024));
  EXPECT_OK(launch(empty, 1, 1, buffer, first, 48 * 1024));

  for (const char *bound : {".maxntid 64, 1, 1", ".reqntid 64"}) {
    std::string text = Snippet{}.text();
    CUfunction bounded = load(text.insert(text.find('{'), bound));
    EXPECT_REFUSED(launch(bounded, 1, 65, buffer), invalid, "block");
    EXPECT_OK(launch(bounded, 1, 64, buffer));
  }
  EXPECT_OK(cuCtxSynchronize());
}

TEST_F(Driver, WorkWaitsForASynchronisationThatNeedsIt) {
  addOne(first);
  EXPECT_OK(cuMemcpyDtoHAsync(pinned, buffer, 4, first));
  EXPECT_OK(cuEventRecord(event, first));
  EXPECT_OK(cuMemcpyDtoHAsync(pinned + 1, buffer, 4, first));
  EXPECT_OK(cuStreamSynchronize(second));
  EXPECT_EQ(pinned[0], 99U);
  EXPECT_OK(cuEventSynchronize(event));
  EXPECT_EQ(Words(pinned, pinned + 2), (Words{1, 99}));
  while (cuStreamQuery(first) == CUDA_ERROR_NOT_READY)
    EXPECT_EQ(pinned[1], 99U);
  EXPECT_EQ(pinned[1], 1U);
}

TEST_F(Driver, PinnedSourcesAreReadLateAndPageableOnesAtOnce) {
  uint32_t pageable = 1;
  EXPECT_OK(cuMemcpyHtoDAsync(buffer, pinned, 4, first));
  EXPECT_OK(cuMemcpyHtoDAsync(buffer + 4, &pageable, 4, first));
  pinned[0] = pageable = 2;
  EXPECT_OK(cuStreamSynchronize(first));
  EXPECT_EQ(download(buffer, 2), (Words{2, 1}));
}

TEST_F(Driver, StreamsThatShareMemoryNeedAWait) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    restart(seed);
    addOne(first);
    order(first, second);
    EXPECT_OK(cuMemcpyDtoHAsync(pinned, buffer, 4, second));
    addOne(first, 1);
    EXPECT_OK(cuCtxSynchronize());
    EXPECT_EQ(pinned[0], 1U);
    addOne(first);
    EXPECT_OK(cuMemcpyDtoHAsync(pinned, buffer, 4, second));
    EXPECT_REFUSED(cuCtxSynchronize(), undefined, "on another stream with no wait in between");
  }
}

TEST_F(Driver, OnlyBlockingStreamsFollowTheDefaultStream) {
  CUstream blocking = nullptr;
  EXPECT_OK(cuStreamCreate(&blocking, CU_STREAM_DEFAULT));
  EXPECT_OK(cuMemsetD32(buffer, 5, 1));
  addOne(blocking);
  EXPECT_EQ(download(buffer, 1), Words{6});
  EXPECT_OK(cuMemsetD32(buffer, 5, 1));
  addOne(first);
  EXPECT_REFUSED(cuCtxSynchronize(), undefined, "race with");
}

TEST_F(Driver, UnorderedStreamsRunInEitherOrder) {
  std::set<uint32_t> last;
  for (unsigned seed = 0; seed < 16; ++seed) {
    restart(seed);
    CUfunction mark = load(Snippet{"mov.u32 %r0, %nctaid.x; st.volatile.b32 [%own], %r0;"}.text());
    EXPECT_OK(launch(mark, 1, 1, buffer, first));
    EXPECT_OK(launch(mark, 2, 1, buffer, second));
    EXPECT_OK(cuCtxSynchronize());
    last.insert(download(buffer, 1)[0]);
  }
  EXPECT_EQ(last, (std::set<uint32_t>{1, 2}));
}

TEST_F(Driver, ACapturedGraphReplaysItsForkAndJoin) {
  beginCapture();
  addOne(first);
  order(first, second);
  addOne(second);
  addOne(first, 1);
  order(second, first);
  EXPECT_OK(cuStreamEndCapture(first, &graph));
  EXPECT_OK(replay(3));
  EXPECT_EQ(download(buffer, 2), (Words{6, 3}));
}

TEST_F(Driver, GraphNodesAreOrderedOnlyByTheirEdges) {
  auto build = [&](size_t edges) {
    void *argument = &buffer;
    CUDA_KERNEL_NODE_PARAMS parameters{increment, 1, 1, 1, 1, 1, 1, 0, &argument};
    CUgraphNode earlier = nullptr, later = nullptr;
    EXPECT_OK(cuGraphCreate(&graph, 0));
    EXPECT_OK(cuGraphAddKernelNode(&earlier, graph, nullptr, 0, &parameters));
    EXPECT_OK(cuGraphAddKernelNode(&later, graph, &earlier, edges, &parameters));
  };
  build(1);
  EXPECT_OK(replay(2));
  EXPECT_EQ(download(buffer, 1), Words{4});
  build(0);
  EXPECT_REFUSED(replay(1), undefined, "race with kernel k");
}

TEST_F(Driver, AConditionalNodeFollowsWhatAKernelSets) {
  CUcontext context = nullptr;
  EXPECT_OK(cuCtxGetCurrent(&context));
  auto build = [&](CUgraphConditionalNodeType type, uint32_t limit, bool isSet) {
    CUgraphConditionalHandle condition = 0;
    EXPECT_OK(cuGraphCreate(&graph, 0));
    EXPECT_OK(cuGraphConditionalHandleCreate(&condition, graph, context, 0, 0));
    const std::string body =
        "ld.b32 %r0, [%own]; set.lt.u32.u32 %r1, %r0, " + std::to_string(limit) +
        "; { .param .b64 a; .param .b32 b; mov.b64 %d0, " + std::to_string(condition) +
        "; st.param.b64 [a], %d0; st.param.b32 [b], %r1; call.uni cudaGraphSetConditional, (a, b); "
        "}";
    void *argument = &buffer;
    const CUDA_KERNEL_NODE_PARAMS add{increment, 1, 1, 1, 1, 1, 1, 0, &argument},
        decide{load(Snippet{body}.text()), 1, 1, 1, 1, 1, 1, 0, &argument};
    CUgraphNode before = nullptr, node = nullptr;
    EXPECT_OK(cuGraphAddKernelNode(&before, graph, nullptr, 0, isSet ? &decide : &add));
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = {condition, type, 1, nullptr, context};
    EXPECT_OK(cuGraphAddNode(&node, graph, &before, nullptr, 1, &parameters));
    CUgraph inner = parameters.conditional.phGraph_out[0];
    EXPECT_REFUSED(cuGraphAddNode(&node, graph, &before, nullptr, 1, &parameters), invalid,
                   "has a node already");
    EXPECT_OK(cuGraphAddKernelNode(&before, inner, nullptr, 0, &add));
    EXPECT_OK(cuGraphAddKernelNode(&node, inner, &before, 1, &decide));
  };
  build(CU_GRAPH_COND_TYPE_WHILE, 5, true);
  EXPECT_OK(replay(2));
  EXPECT_EQ(download(buffer, 1), Words{5});
  build(CU_GRAPH_COND_TYPE_IF, 100, true);
  EXPECT_OK(replay(2));
  EXPECT_EQ(download(buffer, 1), Words{7});
  build(CU_GRAPH_COND_TYPE_WHILE, 5, false);
  EXPECT_REFUSED(replay(1), undefined, "no kernel has set its condition");
}

TEST_F(Driver, EventsReadAClockThatOnlyLaunchesAdvance) {
  CUevent start = nullptr, end = nullptr;
  float milliseconds = 0;
  setenv("EVOC_EMULATOR_CLOCK", "other=7,k=1500", 1);
  for (CUevent *each : {&start, &end}) {
    EXPECT_OK(cuEventCreate(each, CU_EVENT_DEFAULT));
    addOne(first);
    EXPECT_OK(cuEventRecord(*each, first));
  }
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
  EXPECT_OK(cuEventSynchronize(end));
  EXPECT_OK(cuEventElapsedTime(&milliseconds, start, end));
  EXPECT_EQ(milliseconds, 1.5);
  EXPECT_REFUSED(cuEventElapsedTime(&milliseconds, event, end), CUDA_ERROR_INVALID_HANDLE,
                 "not timed");
  unsetenv("EVOC_EMULATOR_CLOCK");
}

TEST_F(Driver, IllegalCallsSpoilACapture) {
  CUresult unsupported = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  const std::pair<std::function<CUresult()>, CUresult> calls[] = {
      {[&] { return cuStreamSynchronize(first); }, unsupported},
      {[&] { return cuStreamQuery(first); }, unsupported},
      {[&] { return cuCtxSynchronize(); }, unsupported},
      {[&] { return cuMemAlloc(&buffer, 4); }, unsupported},
      {[&] { return cuEventRecord(event, first), cuEventSynchronize(event); },
       CUDA_ERROR_CAPTURED_EVENT},
      {[&] { return cuEventRecord(event, second), cuStreamWaitEvent(first, event, 0); },
       CUDA_ERROR_STREAM_CAPTURE_ISOLATION}};
  for (const auto &[call, code] : calls) {
    beginCapture();
    EXPECT_TRUE(isRefused(call, code, "being captured"));
    EXPECT_REFUSED(cuStreamEndCapture(first, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
                   "spoiled");
    EXPECT_OK(cuStreamSynchronize(first));
  }
}

TEST_F(Driver, ACaptureMustEndWhereItBeganWithAllJoined) {
  EXPECT_REFUSED(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL),
                 CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "legacy");
  beginCapture();
  order(first, second);
  addOne(second);
  EXPECT_REFUSED(cuStreamEndCapture(second, &graph), CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                 "another stream");
  EXPECT_REFUSED(cuStreamEndCapture(first, &graph), CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
                 "not awaited");
}

} // namespace
} // namespace evoc::emulator
