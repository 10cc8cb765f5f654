set(generated)
foreach(dialect Evo Kernel)
  string(TOLOWER ${dialect} name)
  set(stem ${name}/${dialect})
  evoc_tablegen(generated ${stem}Ops.td ${stem}Dialect.h.inc -gen-dialect-decls -dialect=${name})
  evoc_tablegen(generated ${stem}Ops.td ${stem}Dialect.cpp.inc -gen-dialect-defs -dialect=${name})
  evoc_tablegen(generated ${stem}Ops.td ${stem}Ops.h.inc -gen-op-decls)
  evoc_tablegen(generated ${stem}Ops.td ${stem}Ops.cpp.inc -gen-op-defs)
  evoc_tablegen(generated ${stem}Enums.td ${stem}Enums.h.inc -gen-enum-decls)
  evoc_tablegen(generated ${stem}Enums.td ${stem}Enums.cpp.inc -gen-enum-defs)
endforeach()
foreach(part "decls;h" "defs;cpp")
  list(POP_FRONT part kind suffix)
  evoc_tablegen(generated evo/EvoInterfaces.td evo/EvoInterfaces.${suffix}.inc -gen-op-interface-${kind})
  evoc_tablegen(generated kernel/KernelOps.td kernel/KernelInterfaces.${suffix}.inc -gen-op-interface-${kind})
  evoc_tablegen(generated kernel/KernelOps.td kernel/KernelAttributes.${suffix}.inc -gen-attrdef-${kind})
endforeach()

add_library(EvocDialects STATIC ${generated}
  evo/EvoOps.cpp evo/Folds.cpp evo/Functions.cpp evo/GraphBuilder.cpp evo/Origin.cpp
  kernel/BufferUses.cpp kernel/KernelOps.cpp)
target_link_libraries(EvocDialects PUBLIC EvocMLIR)
target_precompile_headers(EvocDialects PRIVATE
  <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h> <mlir/IR/IRMapping.h> <mlir/IR/OpImplementation.h>
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Interfaces/LoopLikeInterface.h>
  <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>
  <llvm/ADT/TypeSwitch.h> <fmt/format.h> <map> <variant>)
