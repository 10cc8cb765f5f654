set(emulatorFolder ${PROJECT_BINARY_DIR}/tests/emulator/lib)

evoc_add_tests(CudaTests
  SOURCES ControlFlowTest.cpp ExecutorTest.cpp RingProgram.cpp ScheduleSearchTest.cpp TopKTest.cpp
  LIBRARIES EvocCudaRuntime
  ENVIRONMENT LD_LIBRARY_PATH=${emulatorFolder})
evoc_embed_cuda(CudaTests testKernelsPtx TestKernels.cu)
target_include_directories(CudaTests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_dependencies(CudaTests EvocEmulator)

evoc_add_tests(CudaDriverTests SOURCES DriverTest.cpp LIBRARIES EvocCudaRuntime)
foreach(driver UnfitDriver OldDriver)
  add_library(${driver} SHARED UnfitDriver.cpp)
  target_include_directories(${driver} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(${driver} PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${driver})
  add_dependencies(CudaDriverTests ${driver})
endforeach()
target_compile_definitions(OldDriver PRIVATE BEFORE_CUDA_12)
target_compile_definitions(CudaDriverTests PRIVATE
  UNFIT_DRIVER="$<TARGET_FILE:UnfitDriver>" OLD_DRIVER="$<TARGET_FILE:OldDriver>")

set(libraryPtx ${PROJECT_BINARY_DIR}/runtime/topkPtx.ptx)
foreach(library topk radixSort fronts scatter steering instruments)
  foreach(architecture sm_80 sm_90)
    add_test(NAME CudaLibrary.AssemblesWithoutSpills.${library}.${architecture}
      COMMAND ${EVOC_PTXAS} -arch=${architecture} --warn-on-spills --warn-on-local-memory-usage
              --warning-as-error ${PROJECT_BINARY_DIR}/runtime/${library}Ptx.ptx
              -o ${library}.${architecture}.cubin)
  endforeach()
endforeach()
add_test(NAME CudaLibrary.HasOnlyExactInstructions COMMAND ${CMAKE_COMMAND} -E cat ${libraryPtx})
set_tests_properties(CudaLibrary.HasOnlyExactInstructions PROPERTIES
  PASS_REGULAR_EXPRESSION "\\.entry topkRank" FAIL_REGULAR_EXPRESSION "\\.approx|\\.ftz")

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
set(python ${Python3_EXECUTABLE} -B)
add_test(NAME GpuKit.WithMockTools COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_kit_logic.py)
if(EVOC_BUILD_COMPILER)
  add_test(NAME GpuKit.OnTheEmulator
    COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/test_kit_on_emulator.py)
  set_tests_properties(GpuKit.OnTheEmulator PROPERTIES TIMEOUT 600
    ENVIRONMENT "EVOC_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};EVOC_EMULATOR=${emulatorFolder}")
endif()
