// Reduces what a sweep yields, in the order that docs/numerics.md gives.
#ifndef EVOC_COMPILER_CODEGEN_REDUCER_H
#define EVOC_COMPILER_CODEGEN_REDUCER_H

#include "compiler/codegen/Lanes.h"

namespace evoc::codegen {

/// Packs of one form, on the stack. LLVM keeps them in registers unless an index varies.
class PackArray {
public:
  PackArray() = default;
  PackArray(PackBuilder &b, mlir::Type partType, size_t parts, int64_t count);

  Pack get(mlir::Value index) const;
  Pack get(int64_t index) const { return get(b->integer(index)); }
  void set(mlir::Value index, const Pack &value) const;
  void set(int64_t index, const Pack &value) const { set(b->integer(index), value); }

private:
  PackBuilder *b = nullptr;
  mlir::Type partType;
  llvm::SmallVector<mlir::Value, 4> parts;
};

class Reducer {
public:
  struct Layout {
    int64_t extent;
    /// 1 unless the sweep is spread. Only then are the lanes joined with each other.
    int64_t stepLength;
    /// The form of what each step yields.
    mlir::Type partType;
    size_t parts;
  };

  /// To be made ahead of the sweep's loop.
  Reducer(PackBuilder &b, Lanes &lanes, evo::Reduction kind, Layout layout);

  /// Steps come in order. `partial` is set for a last one that is not full.
  void add(mlir::Value stepNumber, Pack values, const Step *partial);

  /// For a `dot`, whose steps come in chains.
  void beginChain();
  void addProduct(const Pack &left, const Pack &right);
  void endChain(mlir::Value chainNumber);

  Pack finish();

private:
  Pack join(const Pack &x, const Pack &y);
  mlir::Value identity();
  Pack foldLanes(const Pack &values);
  /// Of the first `steps` steps in `tile`.
  Pack foldTile(int64_t steps);
  /// A CPU's products have too many totals for the waiting ones to stay in registers.
  bool carriesInLoop() const { return kind == evo::Reduction::Dot && lanes.predictsBranches(); }
  void addTile(mlir::Value tileNumber, Pack total);

  PackBuilder &b;
  Lanes &lanes;
  evo::Reduction kind;
  Layout layout;
  mlir::Type element;
  /// Sums and products of floats. All else gives one result in any order, and needs only `running`.
  bool isOrdered;
  /// A step that is longer than a tile is a whole subtree of them, and counts as one here.
  int64_t tileExtent;
  int64_t stepsPerTile;
  /// The tiles or chains that are joined while the loop runs. A lone one is left to `finish`.
  int64_t fullTiles;
  PackArray running, tile;
  /// Entry i is the total of 2^i tiles that wait for as many more.
  PackArray waiting;
};

} // namespace evoc::codegen

#endif
