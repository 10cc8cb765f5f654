// The functions of single elements, as Functions.def lists them.
#ifndef EVOC_DIALECTS_EVO_FUNCTIONS_H
#define EVOC_DIALECTS_EVO_FUNCTIONS_H

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/OpImplementation.h>

namespace evoc::evo {

enum class Fn : uint32_t {
#define EVO_FUNCTION(Case, ...) Case,
#include "dialects/evo/Functions.def"
};

/// The types that an input or a result may have.
enum class Slot : uint8_t {
  Bool,
  I32,
  I64,
  // Within one function, these four stand for a single type.
  Any,
  /// f32 or f64.
  Float,
  /// i32 or i64.
  Integer,
  /// A Float or an Integer.
  Number,
  /// Of a result: the integer that is as wide as that single type.
  IntegerAsWide,
  /// Of a result: the op says which.
  Free,
};

/// The kind of work that a function is. The cost models put numbers to these.
enum class Cost : uint8_t {
  /// About one instruction.
  Simple,
  /// One slow instruction, or a few quick ones.
  Division,
  /// A division that is often simple on integers, where the divisor is usually a constant.
  FlooredDivision,
  /// Tens of instructions, whose coefficients take registers.
  Polynomial,
  /// A block of Philox.
  RandomBlock,
};

/// A row of Functions.def.
struct FunctionInfo {
  Fn fn;
  llvm::StringRef name;
  llvm::SmallVector<Slot, 4> inputs;
  Slot result;
  Cost cost;
  llvm::StringRef call;
};

llvm::ArrayRef<FunctionInfo> allFunctions();
inline const FunctionInfo &infoOf(Fn fn) { return allFunctions()[static_cast<size_t>(fn)]; }
inline llvm::StringRef stringifyFn(Fn fn) { return infoOf(fn).name; }
inline Cost costOf(Fn fn) { return infoOf(fn).cost; }

/// Whether `fn` on this type costs about one instruction.
bool isSimple(Fn fn, mlir::Type input);

/// The result type of `fn` on elements of these types, or null if it does not take them or if its
/// result is free.
mlir::Type resultTypeOf(Fn fn, mlir::TypeRange inputs);
bool isSignature(Fn fn, mlir::TypeRange inputs, mlir::Type result);

/// Holds an `Fn`, and is written as its name.
class FnAttr : public mlir::IntegerAttr {
public:
  using IntegerAttr::IntegerAttr;
  static bool classof(mlir::Attribute attribute);
  static FnAttr get(mlir::MLIRContext *context, Fn fn);
  Fn getValue() const { return static_cast<Fn>(getInt()); } // NOLINT(bugprone-derived-method-*)

  static mlir::Attribute parse(mlir::AsmParser &parser, mlir::Type);
  void print(mlir::AsmPrinter &printer) const { printer << stringifyFn(getValue()); }
};

} // namespace evoc::evo

#endif
