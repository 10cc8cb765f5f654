// Lanes on the CPU: a part is a vector of neighbouring indices.
#ifndef EVOC_COMPILER_CODEGEN_CPU_VECTORLANES_H
#define EVOC_COMPILER_CODEGEN_CPU_VECTORLANES_H

#include "compiler/codegen/Lanes.h"

namespace evoc::codegen {

/// VectorRuns.cpp has the accesses that go lane by lane, and VectorSort.cpp the sort.
class VectorLanes final : public Lanes {
public:
  VectorLanes(PackBuilder &b, int64_t width) : b(b), width(width) {}

  int64_t count() const override { return width; }
  Step beginStep(mlir::Value start, int64_t count, int64_t perLane) override;
  mlir::Type partType(mlir::Type element) const override;
  size_t partsOf(int64_t stepLength) const override;

  mlir::Value allocate(mlir::Type element, int64_t count, Owner) override {
    return b.allocate(element, count);
  }
  Pack load(const Access &access) override;
  void store(const Access &access, const Pack &value) override;
  Run loadRun(const Access &access, int64_t length) override;
  void storeRun(const Access &access, const Run &run) override;
  void sort(const Access &access, int64_t count, int64_t wanted) override;
  bool predictsBranches() const override { return true; }
  Pack drawRun(evo::Distribution distribution, mlir::Type type, const Stream &stream,
               mlir::Value firstColumn, const Step &step) override;
  Pack fold(Pack values, Join join) override;
  mlir::Value agree(mlir::Value value) override { return value; }
  void synchronize() override {}

private:
  /// `pointer`, or that of a step's worth of zeros: a false guard then costs no branch.
  mlir::Value orZeros(mlir::Value guard, mlir::Value pointer);
  /// Whether the address of each lane's element is a constant away from that of the first.
  static bool isEvenlySpaced(const Access &access);
  /// Of each lane of a part; null for one that is known to be inactive.
  llvm::SmallVector<mlir::Value> addressesOf(const Access &access, size_t part);

  PackBuilder &b;
  int64_t width;
};

} // namespace evoc::codegen

#endif
