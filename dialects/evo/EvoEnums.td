// The operations on single elements, which the evo and kernel dialects share.
#ifndef EVO_ENUMS
#define EVO_ENUMS

include "mlir/IR/EnumAttr.td"

class Evo_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::evoc::evo";
}

// Functions.def lists these.
def Evo_Fn : Attr<CPred<"::llvm::isa<::evoc::evo::FnAttr>($_self)">,
                  "a function of single elements"> {
  let storageType = "::evoc::evo::FnAttr";
  let returnType = "::evoc::evo::Fn";
  let constBuilderCall = "::evoc::evo::FnAttr::get($_builder.getContext(), $0)";
}

def Evo_Reduction : Evo_Enum<"Reduction", "a way to combine elements", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Prod", 1, "prod">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">,
  // Of pairs of elements, and only in a kernel: the sum of their products, as evo.dot takes it.
  I32EnumAttrCase<"Dot", 4, "dot">,
]>;

def Evo_Update : Evo_Enum<"Update", "what a scatter does with an element", [
  I32EnumAttrCase<"Set", 0, "set">,
  I32EnumAttrCase<"Add", 1, "add">,
  // Takes the new element if it is less, or if the old one is NaN.
  I32EnumAttrCase<"Min", 2, "min">,
]>;

def Evo_Distribution : Evo_Enum<"Distribution", "what a draw yields", [
  I32EnumAttrCase<"Uniform", 0, "uniform">,
  I32EnumAttrCase<"Normal", 1, "normal">,
  I32EnumAttrCase<"Bits", 2, "bits">,
]>;

#endif
