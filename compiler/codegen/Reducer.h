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
    bool takesLeaves = false;
  };

  /// Sums and products of floats do. All else gives one result in any order.
  static bool dependsOnOrder(evo::Reduction kind, mlir::Type element);

  /// To be made ahead of the sweep's loop.
  Reducer(PackBuilder &b, Lanes &lanes, evo::Reduction kind, Layout layout);

  /// Steps come in order. `partial` is set for a last one that is not full.
  void add(mlir::Value stepNumber, Pack values, const Step *partial);

  /// With `takesLeaves`, the steps of a tile come by leaves instead. Leaf i of n has the steps i,
  /// i + n, i + 2n and so on. Those are a whole subtree of the sum, which is folded in registers.
  static constexpr int64_t leafLength = 8;
  static int64_t leavesOf(int64_t steps);
  void endLeaf(mlir::Value leafNumber);
  /// For each of the first `tilesToEnd`. What follows them is left to `finish`.
  void endTile(mlir::Value tileNumber);
  int64_t tilesToEnd() const { return fullTiles; }

  /// For a `dot`, whose steps come in chains.
  void beginChain();
  void addProduct(const Pack &left, const Pack &right);
  void endChain(mlir::Value chainNumber);

  Pack finish();

private:
  Pack join(const Pack &x, const Pack &y);
  mlir::Value identity();
  Pack foldLanes(const Pack &values);
  Pack foldInHalves(int64_t count, llvm::function_ref<Pack(int64_t)> term);
  /// Of a tile of so many steps.
  Pack foldTile(int64_t steps);
  /// A CPU's products have too many totals for the waiting ones to stay in registers.
  bool carriesInLoop() const { return kind == evo::Reduction::Dot && lanes.predictsBranches(); }
  void addTile(mlir::Value tileNumber, Pack total);

  PackBuilder &b;
  Lanes &lanes;
  evo::Reduction kind;
  Layout layout;
  mlir::Type element;
  /// If not, it needs only `running`.
  bool isOrdered;
  /// A step that is longer than a tile is a whole subtree of them, and counts as one here.
  int64_t tileExtent;
  int64_t stepsPerTile;
  /// The tiles or chains that are joined while the loop runs. A lone one is left to `finish`.
  int64_t fullTiles;
  PackArray running, tile;
  llvm::SmallVector<Pack, 0> leaf;
  /// Entry i is the total of 2^i tiles that wait for as many more.
  PackArray waiting;
};

} // namespace evoc::codegen

#endif
