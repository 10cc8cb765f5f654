// What passes may ask of an evo op without knowing which it is.
#ifndef EVO_INTERFACES
#define EVO_INTERFACES

include "mlir/IR/OpBase.td"

// EvoInterfaces.h describes them.
let cppNamespace = "::evoc::evo" in {
  def Evo_Role : NativeOpTrait<"Role">;
  def Evo_Rearranges : NativeOpTrait<"Rearranges">;
  def Evo_OwnStep : NativeOpTrait<"OwnStep">;
}

def Evo_LibraryKernel : OpInterface<"LibraryKernelOp"> {
  let cppNamespace = "::evoc::evo";
  let description = [{
    An op that a kernel of the runtime computes. It cannot stand inside a map.
  }];
  let methods = [
    InterfaceMethod<"What users know it as.", "::llvm::StringRef", "getBuiltinName">,
    InterfaceMethod<"Its name in the runtime's table.", "::llvm::StringRef", "getKernelName">,
    InterfaceMethod<"The numbers that the table asks for.", "::llvm::SmallVector<int64_t>",
                    "getKernelParameters">,
  ];
  let verify = [{ return ::evoc::evo::verifyOutsideMap($_op); }];
}

#endif
