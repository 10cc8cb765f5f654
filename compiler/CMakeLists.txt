add_library(EvocSyntax STATIC
  frontend/Ast.cpp frontend/Comments.cpp frontend/Diagnostic.cpp frontend/Formatter.cpp
  frontend/Lexer.cpp frontend/Parser.cpp frontend/Resuming.cpp frontend/Source.cpp)
target_include_directories(EvocSyntax SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(EvocSyntax PUBLIC EvocLLVM EvocSupport)

add_library(EvocFrontend STATIC
  frontend/Arithmetic.cpp
  frontend/Builtins.cpp
  frontend/Calls.cpp
  frontend/Coercions.cpp
  frontend/Context.cpp
  frontend/Control.cpp
  frontend/Defines.cpp
  frontend/Expressions.cpp
  frontend/Externs.cpp
  frontend/Frontend.cpp
  frontend/Indexing.cpp
  frontend/Inputs.cpp
  frontend/Library.cpp
  frontend/Logging.cpp
  frontend/Loops.cpp
  frontend/Modules.cpp
  frontend/MovingSlices.cpp
  frontend/Names.cpp
  frontend/Observer.cpp
  frontend/PartialAssignment.cpp
  frontend/Populations.cpp
  frontend/ProgramBuilder.cpp
  frontend/Records.cpp
  frontend/Recovery.cpp
  frontend/Regions.cpp
  frontend/Roles.cpp
  frontend/Sameness.cpp
  frontend/Scores.cpp
  frontend/Sketch.cpp
  frontend/Statements.cpp
  frontend/Untyped.cpp
  frontend/Witnesses.cpp
  frontend/builtins/Elementwise.cpp
  frontend/builtins/Making.cpp
  frontend/builtins/Ordering.cpp
  frontend/builtins/Rearranging.cpp
  frontend/builtins/Reducing.cpp)
file(GLOB_RECURSE libraryFiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ops/*.evo)
set(joinScript ${PROJECT_SOURCE_DIR}/cmake/JoinLibrary.cmake)
add_custom_command(OUTPUT library.txt
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/ops -DOUTPUT=library.txt -P ${joinScript}
  DEPENDS ${libraryFiles} ${joinScript} VERBATIM)
evoc_embed_file(EvocFrontend library ${CMAKE_CURRENT_BINARY_DIR}/library.txt)
target_link_libraries(EvocFrontend PUBLIC EvocReference EvocRuntime EvocSyntax)
evoc_use_mlir(EvocFrontend)

add_library(EvocReference STATIC
  reference/Array.cpp
  reference/Constants.cpp
  reference/Elements.cpp
  reference/Interpreter.cpp
  reference/NanFinder.cpp
  reference/Reductions.cpp
  reference/ReferenceExecutor.cpp)
target_link_libraries(EvocReference PUBLIC EvocDialects EvocRuntime)
evoc_use_mlir(EvocReference)

add_library(EvocAnalysis STATIC
  analysis/LazyArms.cpp analysis/Ranges.cpp analysis/Strides.cpp costs/CudaCosts.cpp
  costs/GraphCosts.cpp costs/KernelCosts.cpp costs/SharingCosts.cpp)
target_link_libraries(EvocAnalysis PUBLIC EvocReference)
evoc_use_mlir(EvocAnalysis)

evoc_tablegen(passes transforms/Passes.td transforms/Passes.h.inc -gen-pass-decls -name=Evoc)
add_custom_target(EvocPassHeaders DEPENDS ${passes})
add_library(EvocTransforms STATIC
  transforms/BatchMaps.cpp
  transforms/ChainBranches.cpp
  transforms/ExpandScans.cpp
  transforms/ExternSteps.cpp
  transforms/FillLazily.cpp
  transforms/Inline.cpp
  transforms/LiftExterns.cpp
  transforms/Loops.cpp
  transforms/LowerCountedLoops.cpp
  transforms/MarkUniqueScatters.cpp
  transforms/MergeSweeps.cpp
  transforms/NarrowProducts.cpp
  transforms/NarrowSorts.cpp
  transforms/OpenMaps.cpp
  transforms/PackOperands.cpp
  transforms/PlanArena.cpp
  transforms/PruneRegions.cpp
  transforms/RecycleTemporaries.cpp
  transforms/ShardObjectives.cpp
  transforms/ShareScatters.cpp
  transforms/Simplify.cpp
  transforms/SkipIdleRows.cpp
  transforms/SplitReductions.cpp
  transforms/TileProducts.cpp
  transforms/UnrollAccumulations.cpp
  transforms/UpdateInPlace.cpp
  transforms/fusion/Accesses.cpp
  transforms/fusion/Buffers.cpp
  transforms/fusion/ElementWriter.cpp
  transforms/fusion/Fuse.cpp
  transforms/fusion/Groups.cpp
  transforms/fusion/KernelWriter.cpp
  transforms/fusion/LibraryScatters.cpp
  transforms/fusion/LiveRows.cpp
  transforms/fusion/Probes.cpp
  transforms/fusion/RowBuilder.cpp
  transforms/fusion/Sharing.cpp
  transforms/fusion/Sinking.cpp
  transforms/fusion/StoreRules.cpp
  transforms/fusion/Tasks.cpp
  transforms/schedule/ChunkRows.cpp
  transforms/schedule/ExpandSort.cpp
  transforms/schedule/JoinLaunches.cpp
  transforms/schedule/OwnedCells.cpp
  transforms/schedule/RowPhases.cpp
  transforms/schedule/RowThreads.cpp
  transforms/schedule/ScheduleCpu.cpp
  transforms/schedule/ScheduleCuda.cpp
  transforms/schedule/ScheduleOneBlock.cpp
  transforms/schedule/StageProducts.cpp)
target_link_libraries(EvocTransforms PUBLIC EvocAnalysis)
add_dependencies(EvocTransforms EvocPassHeaders)
evoc_use_mlir(EvocTransforms)

add_library(EvocCodegen STATIC
  codegen/Backend.cpp
  codegen/Bindings.cpp
  codegen/Draws.cpp
  codegen/ExactSelects.cpp
  codegen/Functions.cpp
  codegen/HalfProducts.cpp
  codegen/KernelChecks.cpp
  codegen/KernelEmitter.cpp
  codegen/KernelMemory.cpp
  codegen/KernelStaging.cpp
  codegen/KernelSweeps.cpp
  codegen/LineTable.cpp
  codegen/Locals.cpp
  codegen/MachineCode.cpp
  codegen/MaskedStores.cpp
  codegen/Outlining.cpp
  codegen/Pack.cpp
  codegen/PackBackend.cpp
  codegen/Reducer.cpp
  codegen/cpu/CpuCodegen.cpp
  codegen/cpu/Image.cpp
  codegen/cpu/Processor.cpp
  codegen/cpu/VectorLanes.cpp
  codegen/cpu/VectorRuns.cpp
  codegen/cpu/VectorSort.cpp
  codegen/cuda/BlockFronts.cpp
  codegen/cuda/BlockScatter.cpp
  codegen/cuda/BlockTopK.cpp
  codegen/cuda/CudaCodegen.cpp
  codegen/cuda/GpuFunction.cpp
  codegen/cuda/SharedMemory.cpp
  codegen/cuda/WarpLanes.cpp
  codegen/cuda/WholeRun.cpp)
target_link_libraries(EvocCodegen PUBLIC EvocAnalysis EvocRuntime)
evoc_use_mlir(EvocCodegen)

add_library(EvocCompiler STATIC
  CudaCandidates.cpp
  LineMapper.cpp
  Pipeline.cpp
  PlanBuilder.cpp
  PlanCache.cpp
  report/CudaInspection.cpp
  report/Culprit.cpp
  report/FlowGraph.cpp
  report/Inspection.cpp
  report/InspectionJson.cpp
  report/InspectionText.cpp
  report/LaneNotes.cpp
  report/Listings.cpp
  report/Ptxas.cpp
  report/Schedules.cpp
  report/Traffic.cpp)
evoc_embed_file(EvocCompiler reportPage ${CMAKE_CURRENT_SOURCE_DIR}/report/page/page.html)
evoc_embed_file(EvocCompiler reportStyle ${CMAKE_CURRENT_SOURCE_DIR}/report/page/page.css)
set(scripts common.js layout.js routes.js graph.js code.js kernels.js buffers.js page.js)
list(TRANSFORM scripts PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/report/page/)
add_custom_command(OUTPUT report.js COMMAND ${CMAKE_COMMAND} -E cat ${scripts} > report.js
  DEPENDS ${scripts} VERBATIM)
evoc_embed_file(EvocCompiler reportScript ${CMAKE_CURRENT_BINARY_DIR}/report.js)
target_link_libraries(EvocCompiler PUBLIC EvocCodegen EvocFrontend EvocTransforms)
evoc_use_mlir(EvocCompiler)
