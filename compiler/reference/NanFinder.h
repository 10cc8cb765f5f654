// Finds where the first NaN arose that reaches a score, a state or a track; or that the user's code
// hands to the library, which may repair it without a word.
//
// Most NaNs are harmless, since a `where` computes both its sides. So each carries the number of
// its birth in its payload, and only one that gets somewhere is reported.
#ifndef EVOC_COMPILER_REFERENCE_NANFINDER_H
#define EVOC_COMPILER_REFERENCE_NANFINDER_H

#include "compiler/Graph.h"
#include "compiler/reference/Array.h"

namespace evoc::reference {

class Interpreter;

class NanFinder {
public:
  using WarningSink = std::function<void(const Remark &)>;

  /// The first two must outlive it.
  NanFinder(const Graph &graph, Interpreter &interpreter, WarningSink onWarning)
      : graph(graph), interpreter(interpreter), onWarning(std::move(onWarning)) {}

  /// The births of generation 0 stay, since its values may.
  void beginGeneration();
  /// For each row of a map and each pass of a loop.
  void enter(mlir::Operation *op, int64_t index);
  void leave() { level = level->outer; }

  /// Marks the NaNs of a result that has just been computed.
  void follow(mlir::Operation *op, mlir::Value result, Array &elements);
  /// Makes it the interpreter's failure if one of those is marked. `goal` says what they are.
  void look(const Array &elements, mlir::Value value, llvm::function_ref<std::string()> goal);
  /// Warns, once, of a NaN that a comparison has taken, which may or may not matter. One in a
  /// built-in such as `isfinite` counts only if a fault has ended the generation.
  void endGeneration(bool hasFault);

private:
  struct Level {
    mlir::Operation *op;
    int64_t index;
    std::shared_ptr<const Level> outer;
  };
  struct Birth {
    mlir::Operation *op;
    int64_t position;
    /// Of an elementwise function.
    llvm::SmallVector<Element, 3> operands;
    bool takesNan, isUsers;
    std::shared_ptr<const Level> level;
  };

  Array sourcesOf(mlir::Operation *op, int64_t position) const;
  uint32_t readMark(Element element, ElementType type) const;
  Element markedNan(uint32_t mark, ElementType type);
  void watchOperands(evo::ApplyOp op);
  uint32_t markOf(mlir::Operation *op, int64_t position, ElementType from);
  std::string causeOf(const Birth &birth) const;
  std::string levelsOf(const Birth &birth) const;
  Error describe(const Birth &birth, const std::string &goal, std::string_view kind) const;

  const Graph &graph;
  Interpreter &interpreter;
  WarningSink onWarning;
  /// A mark is a place here, from 1. A NaN with none is meant, or belongs to a row left out.
  std::vector<Birth> births;
  /// 16 bits have room for only a few, so they hold a place here, which has one for each op.
  std::vector<uint32_t> narrowMarks{0};
  /// How many of both there were after generation 0.
  std::optional<std::pair<size_t, size_t>> lasting;
  /// The first in this generation that the user's comparison has taken, and that any has.
  uint32_t compared = 0, tested = 0;
  std::shared_ptr<const Level> level;
};

} // namespace evoc::reference

#endif
