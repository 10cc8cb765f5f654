// What a user is told when the machine cannot run CUDA. The driver is loaded once in a process, so
// each case runs in a child.
#include "runtime/cuda/CudaExecutor.h"

#include <gtest/gtest.h>

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace evoc {
namespace {

/// Prints the error, and exits with 2 if both entry points refuse as they should.
[[noreturn]] void tryToUseGpu(const char *library, const char *flaw) {
  setenv("UNFIT_DRIVER", flaw, 1);
  // Once this is loaded, the runtime's dlopen finds it by its soname.
  if (library && !dlopen(library, RTLD_NOW))
    std::abort();
  auto device = findCudaDevice();
  auto executor = createCudaExecutor(std::make_shared<const Plan>(Plan{.cudaCode = CudaCode{}}));
  if (device || executor || device.error().message != executor.error().message)
    std::_Exit(0);
  std::fputs(device.error().message.c_str(), stderr);
  std::_Exit(device.error().kind == Error::Kind::BadInput ? 2 : 3);
}

void expectRefusal(const char *library, const char *flaw, const char *pattern) {
  EXPECT_EXIT(tryToUseGpu(library, flaw), testing::ExitedWithCode(2), pattern) << flaw;
}

TEST(CudaDriver, Missing) {
  if (void *driver = dlopen("libcuda.so.1", RTLD_LAZY)) {
    dlclose(driver);
    GTEST_SKIP() << "this machine has a libcuda.so.1";
  }
  expectRefusal(nullptr, "", "no NVIDIA driver was found .*libcuda.so.1");
}

TEST(CudaDriver, OnlyAStub) { expectRefusal(UNFIT_DRIVER, "stub", "toolkit's stub"); }

TEST(CudaDriver, TooOld) {
  expectRefusal(OLD_DRIVER, "", "too old .*cuGetProcAddress_v2.*550 or later");
  expectRefusal(UNFIT_DRIVER, "CUDA 12.3", "too old .*conditional graph nodes.*CUDA 12.4");
  expectRefusal(UNFIT_DRIVER, "missing function", "too old .*cuGraphLaunch");
}

TEST(CudaDriver, FailsToStart) {
  expectRefusal(UNFIT_DRIVER, "mismatch", "did not start: the driver's words");
}

TEST(CudaDriver, NoDevice) {
  expectRefusal(UNFIT_DRIVER, "no device", "found no GPU");
  expectRefusal(UNFIT_DRIVER, "zero devices", "found no GPU");
}

TEST(CudaDriver, CardTooOld) {
  expectRefusal(UNFIT_DRIVER, "old card", "Volta, is too old.* 7.0, .* 7.5 or later");
}

} // namespace
} // namespace evoc
