# The runtime stands without the compiler: nothing here may use LLVM or MLIR.

# evoc_add_runtime_folder(<folder> <target> [USES <folder>...] SOURCES <file>... [PRIVATE <library>...])
# A folder can use only those that were added before it. A test holds its includes to them.
function(evoc_add_runtime_folder folder target)
  cmake_parse_arguments(arg "" "" "USES;SOURCES;PRIVATE" ${ARGN})
  list(TRANSFORM arg_SOURCES PREPEND ${folder}/)
  add_library(${target} STATIC ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE ${arg_PRIVATE})
  set(reach ${folder})
  foreach(used ${arg_USES})
    if(NOT DEFINED targetOf_${used})
      message(FATAL_ERROR "runtime/${folder} cannot use runtime/${used}, which comes after it")
    endif()
    target_link_libraries(${target} PUBLIC ${targetOf_${used}})
    list(APPEND reach ${reachOf_${used}})
  endforeach()
  list(REMOVE_DUPLICATES reach)
  set(targetOf_${folder} ${target} PARENT_SCOPE)
  set(reachOf_${folder} ${reach} PARENT_SCOPE)
  set_property(GLOBAL PROPERTY EVOC_REACH_OF_${folder} ${reach})
endfunction()

# Debian's CMake package for libzip fails unless its command-line tools are installed too.
find_path(EVOC_ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(EVOC_ZIP_LIBRARY zip REQUIRED)
find_path(EVOC_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc GLOBAL)
include_directories(SYSTEM ${EVOC_ZIP_INCLUDE_DIR} ${EVOC_XXHASH_INCLUDE_DIR})

evoc_add_runtime_folder(support EvocSupport
  SOURCES CacheFolder.cpp FileBytes.cpp Files.cpp Hash.cpp Host.cpp Json.cpp LineReader.cpp MemoryText.cpp
          NarrowFloats.cpp OutputLocks.cpp PlainText.cpp PreviousFiles.cpp Tensor.cpp ValueText.cpp)
target_link_libraries(EvocSupport PUBLIC
  fmt::fmt-header-only nlohmann_json::nlohmann_json tl::expected Threads::Threads)

evoc_add_runtime_folder(plan EvocPlan USES support
  SOURCES LibraryKernels.cpp Logs.cpp Params.cpp PlanValidation.cpp Settings.cpp)

evoc_add_runtime_folder(inputs EvocInputs USES plan
  SOURCES Cells.cpp Elements.cpp Encoding.cpp Fields.cpp Input.cpp InputOverrides.cpp Names.cpp
          Npy.cpp Npz.cpp Numerals.cpp Rows.cpp Safetensors.cpp Shapes.cpp StoredArray.cpp
          Survey.cpp Table.cpp TableColumns.cpp TableHead.cpp TableKey.cpp Tsplib.cpp
  PRIVATE ${EVOC_ZIP_LIBRARY} ICU::uc)

evoc_add_runtime_folder(formats EvocFormats USES plan
  SOURCES Bundle.cpp Checkpoint.cpp Npz.cpp PlanJson.cpp PlanMigration.cpp Recording.cpp
          SettingsJson.cpp Trace.cpp Zip.cpp
  PRIVATE ${EVOC_ZIP_LIBRARY})

evoc_add_runtime_folder(executor EvocExecutor USES plan SOURCES ExternHandler.cpp Watchdog.cpp)

evoc_add_runtime_folder(cpu EvocCpuRuntime USES executor
  SOURCES CodeSampler.cpp Coroutine.cpp CpuExecutor.cpp CpuLibrary.cpp DominanceTree.cpp Fronts.cpp
          MappedMemory.cpp RadixSort.cpp Scatter.cpp SortingNetwork.cpp ThreadPool.cpp TopK.cpp
          WideTopK.cpp
  PRIVATE rt)

set(cudaSources WithoutCuda.cpp)
if(EVOC_HAVE_CUDA)
  set(cudaSources AbandonSignal.cpp Chain.cpp CudaExecutor.cpp Device.cpp DeviceInstruments.cpp
    Driver.cpp ExternPipeline.cpp Fleet.cpp FleetExecutor.cpp Launches.cpp TrackRing.cpp Tuner.cpp)
endif()
evoc_add_runtime_folder(cuda EvocCudaRuntime USES executor
  SOURCES CudaLibrary.cpp Schedule.cpp ScheduleCache.cpp ScheduleSearch.cpp Stretches.cpp
          ${cudaSources}
  PRIVATE ${CMAKE_DL_LIBS})
# Only the driver's headers: libcuda.so.1 is loaded at run time.
target_include_directories(EvocCudaRuntime SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
include(cuda/EmbedCuda.cmake)
evoc_embed_cuda(EvocCudaRuntime instrumentsPtx cuda/Instruments.cu)
evoc_embed_cuda(EvocCudaRuntime frontsPtx cuda/Fronts.cu)
evoc_embed_cuda(EvocCudaRuntime radixSortPtx cuda/RadixSort.cu)
evoc_embed_cuda(EvocCudaRuntime scatterPtx cuda/Scatter.cu)
evoc_embed_cuda(EvocCudaRuntime steeringPtx cuda/Steering.cu)
evoc_embed_cuda(EvocCudaRuntime topkPtx cuda/TopK.cu)

evoc_add_runtime_folder(externs EvocExterns USES executor inputs
  SOURCES Bindings.cpp Commands.cpp Environment.cpp Function.cpp Journal.cpp Memo.cpp
          NamedFiles.cpp Process.cpp Protocol.cpp Worker.cpp
  PRIVATE ${CMAKE_DL_LIBS})

evoc_add_runtime_folder(cluster EvocCluster USES executor SOURCES Mpi.cpp PRIVATE ${CMAKE_DL_LIBS})

evoc_add_runtime_folder(run EvocRun USES cpu cuda externs formats
  SOURCES Agreement.cpp Executors.cpp FailedScores.cpp Faults.cpp FinalFront.cpp Goal.cpp
          GrowingFile.cpp Pace.cpp Printer.cpp Replay.cpp Request.cpp Run.cpp RunOutputs.cpp Stepper.cpp)

evoc_add_runtime_folder(batch EvocBatch USES run
  SOURCES Batch.cpp BatchNews.cpp BatchTable.cpp JointTrace.cpp Sweep.cpp)

evoc_add_runtime_folder(check EvocCheck USES run SOURCES Comparison.cpp Divergence.cpp)

evoc_add_runtime_folder(embed EvocEmbed USES batch SOURCES Session.cpp Suspender.cpp)

# All of it.
add_library(EvocRuntime INTERFACE)
target_link_libraries(EvocRuntime INTERFACE EvocCheck EvocCluster EvocEmbed)

# The C API, as libevoc.so.
add_library(EvocApi SHARED embed/CApi.cpp)
target_link_libraries(EvocApi PRIVATE EvocEmbed)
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
