# The CPU executor for AArch64, to run under qemu-user. It has no libzip, so it takes a bundle unpacked.
find_program(EVOC_QEMU_AARCH64 qemu-aarch64)
find_file(EVOC_AARCH64_LIBC libc.a PATHS /usr/aarch64-linux-gnu/lib NO_DEFAULT_PATH)
if(NOT EVOC_QEMU_AARCH64 OR NOT EVOC_AARCH64_LIBC OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

set(compiler ${CMAKE_CXX_COMPILER} --target=aarch64-linux-gnu)
set(objects)
foreach(source ${cpuExecutorCode} ${PROJECT_SOURCE_DIR}/runtime/formats/PlanJson.cpp
               ${PROJECT_SOURCE_DIR}/runtime/formats/PlanMigration.cpp
               ${CMAKE_CURRENT_SOURCE_DIR}/Runner.cpp)
  cmake_path(GET source STEM stem)
  add_custom_command(OUTPUT ${stem}.o
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${compiler} -std=c++20 -O1 -ffp-contract=off
            -Wno-deprecated-declarations -DFMT_HEADER_ONLY -I${PROJECT_SOURCE_DIR}
            -idirafter /usr/include -MD -MF ${stem}.d -c ${source} -o ${stem}.o
    DEPENDS ${source} DEPFILE ${stem}.d VERBATIM)
  list(APPEND objects ${stem}.o)
endforeach()
add_custom_command(OUTPUT runner
  COMMAND ${compiler} -fuse-ld=lld-22 -static -pthread ${objects} -o runner
  DEPENDS ${objects} VERBATIM)
add_custom_target(Aarch64Runner ALL DEPENDS runner)

# For clang-tidy.
add_library(Aarch64RunnerSource OBJECT EXCLUDE_FROM_ALL Runner.cpp)
target_link_libraries(Aarch64RunnerSource PRIVATE EvocPlan)
