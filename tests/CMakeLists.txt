find_package(GTest REQUIRED)
include(GoogleTest)

# evoc_add_tests(<name> SOURCES <file>... [LIBRARIES <target>...] [ENVIRONMENT <NAME=value>])
# A GoogleTest program whose cases are each a CTest test.
function(evoc_add_tests name)
  cmake_parse_arguments(arg "" "ENVIRONMENT" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE EVOC_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  if(arg_ENVIRONMENT)
    set(environment ENVIRONMENT ${arg_ENVIRONMENT})
  endif()
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600 ${environment})
endfunction()

# Reports tests that this build left out as skipped.
function(evoc_skip_tests name reason)
  add_test(NAME ${name} COMMAND sh -c "echo '${reason}'; exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# What the CPU executor needs, for the tests that build it again.
get_target_property(cpuExecutorCode EvocCpuRuntime SOURCES)
list(APPEND cpuExecutorCode plan/LibraryKernels.cpp plan/Logs.cpp plan/PlanValidation.cpp support/Hash.cpp
  support/Host.cpp support/MemoryText.cpp support/NarrowFloats.cpp support/Tensor.cpp)
list(TRANSFORM cpuExecutorCode PREPEND ${PROJECT_SOURCE_DIR}/runtime/)

add_subdirectory(aarch64)
add_subdirectory(fuzz)
add_subdirectory(inputs)
add_subdirectory(numerics)
add_subdirectory(runtime)
if(EVOC_HAVE_CUDA)
  add_subdirectory(emulator)
  add_subdirectory(cuda)
else()
  evoc_skip_tests(Emulator "needs the CUDA toolkit")
  evoc_skip_tests(CudaExecutor "needs the CUDA toolkit")
endif()
if(NOT EVOC_BUILD_COMPILER)
  return()
endif()

evoc_add_tests(CompiledTests SOURCES codegen/CompiledTest.cpp codegen/ReportTest.cpp
  LIBRARIES EvocCompiler)
add_subdirectory(embed)

find_program(EVOC_LIT lit REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})
foreach(folder codegen dialects transforms)
  add_test(NAME Lit.${folder}
    COMMAND ${EVOC_LIT} --verbose --workers=1 --param build=${PROJECT_BINARY_DIR}
            --param llvm_tools=${LLVM_TOOLS_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
endforeach()

set(EVOC_TEST_PYTHON ${PROJECT_BINARY_DIR}/venv/bin/python CACHE FILEPATH
  "A Python with the packages of tools/requirements.txt")
function(evoc_add_pytest name path markers)
  add_test(NAME ${name}
    COMMAND ${EVOC_TEST_PYTHON} -B -m pytest -q -m ${markers} ${CMAKE_CURRENT_SOURCE_DIR}/${path})
  set_tests_properties(${name} PROPERTIES TIMEOUT 3000 SKIP_RETURN_CODE 77 COST 100
    ENVIRONMENT "EVOC_BUILD=${PROJECT_BINARY_DIR};EVOC_PTXAS=${EVOC_PTXAS};EVOC_HAVE_CUDA=${EVOC_HAVE_CUDA}")
endfunction()

evoc_add_pytest(Diagnostics frontend "not cuda")
evoc_add_pytest(Programs.Cpu programs "not cuda and not avx512")
evoc_add_pytest(Programs.Avx512 programs avx512)
evoc_add_pytest(Installed installed "not cuda")
if(EVOC_HAVE_MPI)
  evoc_add_pytest(Ranks ranks "not avx512")
else()
  evoc_skip_tests(Ranks "needs MPI")
endif()
if(EVOC_BUILD_PYTHON)
  evoc_add_pytest(Python python "not avx512")
else()
  evoc_skip_tests(Python "needs EVOC_BUILD_PYTHON")
endif()
if(TARGET Aarch64Runner)
  evoc_add_pytest(Aarch64 aarch64 "not cuda")
else()
  evoc_skip_tests(Aarch64 "needs Clang, qemu-user and libstdc++ for arm64")
endif()
evoc_add_pytest(Library.Cpu library "not cuda")
if(EVOC_HAVE_CUDA)
  evoc_add_pytest(Programs.Cuda programs cuda)
  evoc_add_pytest(Library.Cuda library cuda)
else()
  evoc_skip_tests(Library.Cuda "needs the CUDA toolkit")
  evoc_skip_tests(Programs.Cuda "needs the CUDA toolkit")
endif()
