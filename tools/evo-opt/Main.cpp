// evo-opt: runs single passes on the text of the evo and kernel dialects.
#include "compiler/transforms/Passes.h"

#include <mlir/Tools/mlir-opt/MlirOptMain.h>
#include <mlir/Transforms/Passes.h>

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registry.insert<evoc::evo::EvoDialect, evoc::kernel::KernelDialect, mlir::arith::ArithDialect>();
  evoc::transforms::registerEvocPasses();
  mlir::registerCSE();
  return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, "evoc's passes\n", registry));
}
