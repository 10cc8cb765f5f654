# The runtime stands without the compiler: nothing here may use LLVM or MLIR.
add_library(EvocPlan STATIC MemoryText.cpp NarrowFloats.cpp Tensor.cpp)
target_link_libraries(EvocPlan PUBLIC fmt::fmt-header-only tl::expected)

add_subdirectory(cuda)

# Debian's CMake package for libzip fails unless its command-line tools are installed too.
find_path(EVOC_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(EVOC_ZIP_LIBRARY zip REQUIRED)
find_path(EVOC_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)

add_subdirectory(inputs)

add_library(EvocRuntime STATIC
  Comparison.cpp
  Divergence.cpp
  FailedScores.cpp
  FinalFront.cpp
  Goal.cpp
  GrowingFile.cpp
  Hash.cpp
  InputOverrides.cpp
  Pace.cpp
  Params.cpp
  PlanValidation.cpp
  PreviousFiles.cpp
  Run.cpp
  RunOutputs.cpp
  Settings.cpp
  Stepper.cpp
  Watchdog.cpp
  cluster/Agreement.cpp
  cluster/Mpi.cpp
  cpu/CpuExecutor.cpp
  cpu/DominanceTree.cpp
  cpu/Fronts.cpp
  cpu/Host.cpp
  cpu/MappedMemory.cpp
  cpu/RadixSort.cpp
  cpu/SpareStack.cpp
  cpu/ThreadPool.cpp
  cpu/TopK.cpp
  embed/Session.cpp
  embed/Suspender.cpp
  externs/Bindings.cpp
  externs/Commands.cpp
  externs/Environment.cpp
  externs/ExternHandler.cpp
  externs/Function.cpp
  externs/Journal.cpp
  externs/Memo.cpp
  externs/NamedFiles.cpp
  externs/Process.cpp
  externs/Protocol.cpp
  externs/Worker.cpp
  formats/Bundle.cpp
  formats/Checkpoint.cpp
  formats/Files.cpp
  formats/LineReader.cpp
  formats/Npz.cpp
  formats/OutputLocks.cpp
  formats/PlainText.cpp
  formats/PlanJson.cpp
  formats/Recording.cpp
  formats/SettingsJson.cpp
  formats/Trace.cpp
  formats/ValueText.cpp
  formats/Zip.cpp)
target_include_directories(EvocRuntime SYSTEM PRIVATE
  ${EVOC_ZIP_INCLUDE_DIR} ${EVOC_XXHASH_INCLUDE_DIR})
target_link_libraries(EvocRuntime
  PUBLIC EvocPlan EvocCudaRuntime EvocInputs Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json ${EVOC_ZIP_LIBRARY} ${CMAKE_DL_LIBS})

# The C API, as libevoc.so.
add_library(EvocApi SHARED embed/CApi.cpp)
target_link_libraries(EvocApi PRIVATE EvocRuntime)
target_include_directories(EvocApi INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_options(EvocApi PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/embed/Exports.map LINKER:--no-undefined)
set_target_properties(EvocApi PROPERTIES OUTPUT_NAME evoc EXPORT_NAME runtime SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The tools load it from ../lib/evoc, and only under a launcher.
if(EVOC_HAVE_MPI)
  add_library(EvocMpi MODULE cluster/MpiPlugin.cpp)
  target_link_libraries(EvocMpi PRIVATE MPI::MPI_CXX)
  set_target_properties(EvocMpi PROPERTIES OUTPUT_NAME evoc_mpi
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/evoc)
endif()
