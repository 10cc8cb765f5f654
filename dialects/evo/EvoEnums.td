// The operations on single elements, which the evo and kernel dialects share.
#ifndef EVO_ENUMS
#define EVO_ENUMS

include "mlir/IR/EnumAttr.td"

class Evo_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::evoc::evo";
}

// Signatures.cpp gives the types of each, and docs/numerics.md their exact meaning.
def Evo_Fn : Evo_Enum<"Fn", "a function of single elements", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Sub", 1, "sub">,
  I32EnumAttrCase<"Mul", 2, "mul">,
  I32EnumAttrCase<"Div", 3, "div">,
  // These two round down, and never trap: an integer divisor of 0 counts as 1.
  I32EnumAttrCase<"FloorDiv", 4, "floor_div">,
  I32EnumAttrCase<"Mod", 5, "mod">,
  I32EnumAttrCase<"Neg", 6, "neg">,
  I32EnumAttrCase<"Abs", 7, "abs">,
  // These two pass NaN on, and give the first of two equal operands.
  I32EnumAttrCase<"Minimum", 8, "minimum">,
  I32EnumAttrCase<"Maximum", 9, "maximum">,
  I32EnumAttrCase<"Less", 10, "lt">,
  I32EnumAttrCase<"LessEqual", 11, "le">,
  I32EnumAttrCase<"Equal", 12, "eq">,
  I32EnumAttrCase<"NotEqual", 13, "ne">,
  I32EnumAttrCase<"And", 14, "and">,
  I32EnumAttrCase<"Or", 15, "or">,
  I32EnumAttrCase<"Not", 16, "not">,
  I32EnumAttrCase<"Where", 17, "where">,
  // To the result's type. Floats round to nearest; to an integer they truncate and saturate, and
  // NaN gives 0. A narrower integer keeps the low bits.
  I32EnumAttrCase<"Convert", 18, "convert">,
  // An integer of the float's width that sorts as scores do: -0 ties with +0, and NaN is last.
  I32EnumAttrCase<"OrderKey", 19, "order_key">,
  I32EnumAttrCase<"Sqrt", 20, "sqrt">,
  I32EnumAttrCase<"Fma", 21, "fma">,
  I32EnumAttrCase<"Floor", 22, "floor">,
  I32EnumAttrCase<"Ceil", 23, "ceil">,
  I32EnumAttrCase<"Round", 24, "round">,
  I32EnumAttrCase<"Exp", 25, "exp">,
  I32EnumAttrCase<"Log", 26, "log">,
  I32EnumAttrCase<"Sin", 27, "sin">,
  I32EnumAttrCase<"Cos", 28, "cos">,
  I32EnumAttrCase<"Tan", 29, "tan">,
  I32EnumAttrCase<"SinPi", 30, "sinpi">,
  I32EnumAttrCase<"CosPi", 31, "cospi">,
  I32EnumAttrCase<"Tanh", 32, "tanh">,
  I32EnumAttrCase<"Atan2", 33, "atan2">,
  I32EnumAttrCase<"Pow", 34, "pow">,
  // (64 random bits, n) to an integer in [0, n).
  I32EnumAttrCase<"Scale", 35, "scale">,
  // (key, row, generation, site) to the key of that row.
  I32EnumAttrCase<"DeriveKey", 36, "derive_key">,
  I32EnumAttrCase<"Xor", 37, "xor">,
]>;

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
