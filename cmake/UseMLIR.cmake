# Finds LLVM and MLIR, and defines:
#   EvocLLVM                  LLVM's libraries
#   EvocMLIR                  the headers and libraries of both
#   evoc_tablegen(...)        runs mlir-tblgen
#   evoc_use_mlir(<target>)   links EvocMLIR and shares one precompiled header
if(EVOC_PORTABLE)
  # MLIR lies in LLVM's folders. Its own package would insist on its shared libraries.
  find_package(LLVM 22.1 REQUIRED CONFIG)
  set(MLIR_INCLUDE_DIRS ${LLVM_INCLUDE_DIRS})
else()
  find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
endif()
if(NOT LLVM_VERSION_MAJOR MATCHES "^2[12]$")
  message(FATAL_ERROR "evoc needs MLIR 21 or 22, and found ${LLVM_VERSION}. Set MLIR_DIR.")
endif()
find_program(EVOC_MLIR_TBLGEN mlir-tblgen REQUIRED HINTS ${LLVM_TOOLS_BINARY_DIR})

add_library(EvocLLVM INTERFACE)
if(EVOC_PORTABLE)
  # lld takes from the archives only what is used, in any order.
  file(GLOB llvmLibraries ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  file(GLOB mlirLibraries ${LLVM_LIBRARY_DIR}/libMLIR*.a)
  find_library(EVOC_ZLIB_ARCHIVE libz.a REQUIRED)
  find_library(EVOC_ZSTD_ARCHIVE libzstd.a REQUIRED)
  target_link_libraries(EvocLLVM INTERFACE
    ${llvmLibraries} ${EVOC_ZLIB_ARCHIVE} ${EVOC_ZSTD_ARCHIVE} Threads::Threads ${CMAKE_DL_LIBS} rt)
else()
  set(mlirLibraries MLIR)
  target_link_libraries(EvocLLVM INTERFACE LLVM)
endif()

add_library(EvocMLIR INTERFACE)
target_include_directories(EvocMLIR SYSTEM INTERFACE
  ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(EvocMLIR INTERFACE ${mlirLibraries} EvocLLVM fmt::fmt-header-only)
# Code that uses MLIR is mostly templates and runs for milliseconds: -O1 builds much sooner.
target_compile_options(EvocMLIR INTERFACE $<$<CONFIG:Release>:-O1>
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

# evoc_tablegen(<list> <file.td> <output> <flag>...) appends the output's path to <list>.
function(evoc_tablegen list source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  add_custom_command(OUTPUT ${path}
    COMMAND ${EVOC_MLIR_TBLGEN} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR} --write-if-changed
            ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${path} -d ${path}.d
    DEPENDS ${source} DEPFILE ${path}.d VERBATIM)
  set(${list} ${${list}} ${path} PARENT_SCOPE)
endfunction()

function(evoc_use_mlir target)
  target_link_libraries(${target} PUBLIC EvocMLIR)
  target_precompile_headers(${target} REUSE_FROM EvocDialects)
endfunction()
