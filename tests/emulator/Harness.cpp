// The fixture of the emulator's tests.

#include "tests/emulator/Harness.h"

#include <algorithm>
#include <cstdlib>

namespace evoc::emulator {

std::string Snippet::text() const {
  return ".version 8.0\n.target sm_90\n.address_size 64\n" + declarations + R"(
.visible .entry k(.param .u64 .ptr .global .align 16 argument) {
  .reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<8>, %t, %b; .reg .b64 %d<8>, %buffer, %own;
  .shared .align 16 .b8 tile[256];
  ld.param.b64 %buffer, [argument]; mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x;
  mad.wide.u32 %own, %t, 4, %buffer;
)" + body +
         "\n  ret;\n}\n";
}

testing::AssertionResult isFault(const Outcome &outcome, CUresult code, const std::string &words) {
  if (outcome.result == code && outcome.printed.find(words) != std::string::npos &&
      std::ranges::count(outcome.printed, '\n') == 1)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected " << code << " and '" << words << "', got "
                                     << outcome.result << " and '" << outcome.printed << "'";
}

testing::AssertionResult isRefused(const std::function<CUresult()> &call, CUresult code,
                                   const std::string &words) {
  testing::internal::CaptureStderr();
  CUresult result = call();
  return isFault({result, testing::internal::GetCapturedStderr()}, code, words);
}

void Emulator::SetUp() {
  CUcontext context = nullptr;
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  ASSERT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
  ASSERT_EQ(cuCtxPushCurrent(context), CUDA_SUCCESS);
}

void Emulator::TearDown() {
  EXPECT_OK(cuCtxPopCurrent(nullptr));
  EXPECT_OK(cuDevicePrimaryCtxRelease(0));
}

void Emulator::restart(unsigned seed) {
  TearDown();
  setenv("EVOC_EMULATOR_SEED", std::to_string(seed).c_str(), 1);
  SetUp();
}

CUfunction Emulator::load(const std::string &text, const char *name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  EXPECT_OK(cuModuleLoadData(&module, text.c_str()));
  EXPECT_OK(cuModuleGetFunction(&function, module, name));
  return function;
}

CUdeviceptr Emulator::upload(const Words &words) {
  CUdeviceptr address = 0;
  EXPECT_OK(cuMemAlloc(&address, words.size() * 4));
  EXPECT_OK(cuMemcpyHtoD(address, words.data(), words.size() * 4));
  EXPECT_OK(cuStreamSynchronize(nullptr));
  return address;
}

Words Emulator::download(CUdeviceptr address, size_t count) {
  Words words(count);
  EXPECT_OK(cuMemcpyDtoH(words.data(), address, count * 4));
  return words;
}

CUresult Emulator::launch(CUfunction function, unsigned blocks, unsigned threads,
                          CUdeviceptr buffer, CUstream stream, unsigned dynamicSharedBytes) {
  void *argument = &buffer;
  return cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, dynamicSharedBytes, stream,
                        &argument, nullptr);
}

Outcome Emulator::run(const Snippet &snippet, unsigned seed) {
  restart(seed);
  Outcome outcome{.words = Words(64)};
  CUdeviceptr buffer = upload(outcome.words);
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  testing::internal::CaptureStderr();
  outcome.result = cuModuleLoadData(&module, snippet.text().c_str());
  if (outcome.result == CUDA_SUCCESS)
    outcome.result = cuModuleGetFunction(&function, module, "k");
  if (outcome.result == CUDA_SUCCESS)
    outcome.result = launch(function, snippet.blocks, snippet.threads, buffer, nullptr,
                            snippet.dynamicSharedBytes);
  if (outcome.result == CUDA_SUCCESS)
    outcome.result = cuMemcpyDtoH(outcome.words.data(), buffer, outcome.words.size() * 4);
  outcome.printed = testing::internal::GetCapturedStderr();
  return outcome;
}

Words Emulator::wordsOf(const Snippet &snippet, unsigned seed) {
  Outcome outcome = run(snippet, seed);
  EXPECT_OK(outcome.result) << outcome.printed << snippet.body;
  return outcome.words;
}

} // namespace evoc::emulator
