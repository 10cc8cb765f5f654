add_library(EvocFrontend STATIC
  frontend/Arithmetic.cpp
  frontend/Builtins.cpp
  frontend/Calls.cpp
  frontend/Coercions.cpp
  frontend/Context.cpp
  frontend/Diagnostic.cpp
  frontend/Expressions.cpp
  frontend/Frontend.cpp
  frontend/Indexing.cpp
  frontend/Lexer.cpp
  frontend/Parser.cpp
  frontend/Roles.cpp
  frontend/Source.cpp
  frontend/Statements.cpp
  frontend/builtins/Elementwise.cpp
  frontend/builtins/Making.cpp
  frontend/builtins/Rearranging.cpp
  frontend/builtins/Reducing.cpp)
evoc_embed_file(EvocFrontend coreLibrary ${PROJECT_SOURCE_DIR}/ops/core.evo)
target_link_libraries(EvocFrontend PUBLIC EvocReference EvocRuntime)
evoc_use_mlir(EvocFrontend)

add_library(EvocReference STATIC
  reference/Array.cpp
  reference/Constants.cpp
  reference/Elements.cpp
  reference/Interpreter.cpp
  reference/ReferenceExecutor.cpp)
target_link_libraries(EvocReference PUBLIC EvocDialects)
evoc_use_mlir(EvocReference)

add_library(EvocTransforms STATIC
  transforms/BatchObjectives.cpp
  transforms/Inline.cpp
  transforms/MergeSweeps.cpp
  transforms/Passes.cpp
  transforms/PlanArena.cpp
  transforms/Ranges.cpp
  transforms/Simplify.cpp
  transforms/UpdateInPlace.cpp
  transforms/fusion/Fuse.cpp
  transforms/fusion/Groups.cpp
  transforms/fusion/KernelWriter.cpp
  transforms/fusion/RowBuilder.cpp
  transforms/fusion/Tasks.cpp)
target_link_libraries(EvocTransforms PUBLIC EvocReference)
evoc_use_mlir(EvocTransforms)

add_library(EvocCodegen STATIC
  codegen/Backend.cpp
  codegen/Draws.cpp
  codegen/Functions.cpp
  codegen/KernelEmitter.cpp
  codegen/MachineCode.cpp
  codegen/Pack.cpp
  codegen/PackBackend.cpp
  codegen/Reducer.cpp
  codegen/Schedule.cpp
  codegen/Strides.cpp
  codegen/cpu/CpuCodegen.cpp
  codegen/cpu/Image.cpp
  codegen/cpu/Processor.cpp
  codegen/cpu/VectorLanes.cpp
  codegen/cuda/CudaCodegen.cpp
  codegen/cuda/WarpLanes.cpp)
target_link_libraries(EvocCodegen PUBLIC EvocDialects EvocRuntime)
evoc_use_mlir(EvocCodegen)

add_library(EvocCompiler STATIC
  Pipeline.cpp PlanBuilder.cpp report/Inspection.cpp report/InspectionText.cpp)
target_link_libraries(EvocCompiler PUBLIC EvocCodegen EvocFrontend EvocTransforms)
evoc_use_mlir(EvocCompiler)
