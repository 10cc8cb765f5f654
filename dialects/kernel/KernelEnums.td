#ifndef KERNEL_ENUMS
#define KERNEL_ENUMS

include "mlir/IR/EnumAttr.td"

def Kernel_BufferKind : I32EnumAttr<"BufferKind", "how long a buffer's contents matter", [
  // From the step that writes it to the last step of that phase that reads it.
  I32EnumAttrCase<"Temporary", 0, "temporary">,
  // Written during initialisation, and read in every generation.
  I32EnumAttrCase<"Invariant", 1, "invariant">,
  I32EnumAttrCase<"State", 2, "state">,
  // In the generation's track slot, outside the arena.
  I32EnumAttrCase<"Track", 3, "track">,
  I32EnumAttrCase<"Param", 4, "param">,
  I32EnumAttrCase<"Constant", 5, "constant">,
]> {
  let cppNamespace = "::evoc::kernel";
}

#endif
