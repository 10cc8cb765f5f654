# A stand-in for the CUDA driver. LD_LIBRARY_PATH selects it; see README.md.
add_library(EvocEmulator SHARED
  Accesses.cpp Arithmetic.cpp Collectives.cpp Context.cpp Decoder.cpp DeviceApi.cpp GraphApi.cpp
  Instructions.cpp LookupApi.cpp Machine.cpp Memory.cpp MemoryApi.cpp Module.cpp ModuleApi.cpp
  Races.cpp Scheduler.cpp StreamApi.cpp Tokens.cpp)
target_include_directories(EvocEmulator SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# The loops over a warp's lanes must become vector code.
target_compile_options(EvocEmulator PRIVATE -fopenmp-simd -fno-math-errno
  -fno-semantic-interposition $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(EvocEmulator PRIVATE -march=x86-64-v3)
endif()
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
target_link_options(EvocEmulator PRIVATE
  LINKER:--version-script=${exports} LINKER:-Bsymbolic LINKER:--no-undefined)
target_link_libraries(EvocEmulator PRIVATE Threads::Threads)
set_target_properties(EvocEmulator PROPERTIES
  OUTPUT_NAME cuda PREFIX lib SUFFIX .so.1 LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/emulator/lib)

set(cubPtx ${CMAKE_CURRENT_BINARY_DIR}/CubKernels.ptx)
add_custom_command(OUTPUT ${cubPtx} DEPENDS CubKernels.cu
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -ptx -arch=sm_75 -std=c++17
          ${CMAKE_CURRENT_SOURCE_DIR}/CubKernels.cu -o ${cubPtx})
evoc_add_tests(EmulatorTests
  SOURCES ArithmeticTest.cpp DriverTest.cpp Harness.cpp KernelTest.cpp StrictnessTest.cpp ${cubPtx}
  LIBRARIES EvocEmulator
  ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/tests/emulator/lib)
target_compile_definitions(EmulatorTests PRIVATE EVOC_CUB_PTX="${cubPtx}")
# These files only describe cases, so optimising them would only slow the build.
target_compile_options(EmulatorTests PRIVATE -O0)
