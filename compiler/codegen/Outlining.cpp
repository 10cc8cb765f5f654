// A piece is a run of blocks with one way in and one way out. A value that leaves its piece goes
// through a slot of one frame on the stack, so that what is left of the function holds none.
#include "compiler/codegen/Outlining.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>

#include <map>

namespace evoc::codegen {
namespace {

// In instructions.
constexpr size_t longestWholeFunction = 6000, longestPiece = 1500, shortestPiece = 100,
                 longestBlock = 250;
constexpr llvm::Align frameAlignment = llvm::Align::Constant<64>();

class Outliner {
public:
  explicit Outliner(llvm::Function &function) : function(function) {}

  void run() {
    splitBlocks();
    choosePieces();
    findCrossings();
    placeSlots();
    passThroughFrame();
    for (const Piece &piece : pieces)
      moveOut(piece);
  }

private:
  /// Blocks are known by their numbers. Both ends are included.
  struct Piece {
    size_t first, last;
    llvm::Function *function = nullptr;
  };

  /// A value that is used outside its own piece, or in a piece although it belongs to none.
  struct Crossing {
    llvm::Value *value;
    llvm::SmallVector<llvm::Use *> uses;
    /// The blocks during which its slot is taken.
    size_t first, last;
    uint64_t offsetBytes = 0;
  };

  /// Gives phis and branches blocks of their own, so that a piece can begin and end between any.
  void splitBlocks() {
    for (llvm::BasicBlock &block : llvm::make_early_inc_range(function)) {
      llvm::SmallVector<llvm::Instruction *> starts;
      size_t count = 0;
      for (auto op = block.getFirstNonPHIOrDbgOrAlloca(); op != block.end(); ++op)
        if (count++ % longestBlock == 0 || op->isTerminator())
          starts.push_back(&*op);
      for (llvm::Instruction *start : llvm::reverse(starts))
        block.splitBasicBlock(start);
    }
    for (llvm::BasicBlock &block : function) {
      numbers[&block] = blocks.size();
      blocks.push_back(&block);
    }
  }

  /// Whether the block is entered only from the one before, which leads nowhere else.
  bool followsDirectly(size_t number) const {
    return number > 0 && number < blocks.size() &&
           blocks[number]->getSinglePredecessor() == blocks[number - 1] &&
           blocks[number - 1]->getSingleSuccessor() && blocks[number]->phis().empty();
  }

  std::optional<Piece> longestPieceFrom(size_t first) const {
    std::optional<Piece> piece;
    size_t size = 0, lowest = first, highest = first;
    auto meet = [&](llvm::BasicBlock *other) {
      lowest = std::min(lowest, numbers.at(other));
      highest = std::max(highest, numbers.at(other));
    };
    for (size_t last = first; last < blocks.size() && !llvm::succ_empty(blocks[last]); ++last) {
      size += blocks[last]->size();
      if (last > first)
        llvm::for_each(llvm::predecessors(blocks[last]), meet);
      if (lowest < first || size > longestPiece)
        break;
      if (highest <= last && followsDirectly(last + 1) && size >= shortestPiece)
        piece = {first, last};
      llvm::for_each(llvm::successors(blocks[last]), meet);
    }
    return piece;
  }

  void choosePieces() {
    for (size_t first = 0; first < blocks.size(); ++first) {
      if (auto piece = followsDirectly(first) ? longestPieceFrom(first) : std::nullopt) {
        pieces.push_back(*piece);
        first = piece->last;
      }
    }
    pieceOf.resize(blocks.size());
    auto *type = llvm::FunctionType::get(
        function.getReturnType(), llvm::PointerType::getUnqual(function.getContext()), false);
    auto place = function.getIterator();
    for (auto [number, piece] : llvm::enumerate(pieces)) {
      piece.function = llvm::Function::Create(type, llvm::GlobalValue::InternalLinkage,
                                              function.getName() + llvm::StringRef(pieceMark) +
                                                  llvm::Twine(number));
      place = function.getParent()->getFunctionList().insertAfter(place, piece.function);
      piece.function->addFnAttrs(
          llvm::AttrBuilder(function.getContext(), function.getAttributes().getFnAttrs()));
      piece.function->addParamAttr(0, llvm::Attribute::NoAlias);
      std::fill(&pieceOf[piece.first], &pieceOf[piece.last] + 1, &piece);
    }
  }

  /// A phi takes its operand at the end of the block that it comes from.
  static llvm::Instruction *readerOf(llvm::Use &use) {
    auto *phi = llvm::dyn_cast<llvm::PHINode>(use.getUser());
    return phi ? phi->getIncomingBlock(use)->getTerminator()
               : llvm::cast<llvm::Instruction>(use.getUser());
  }

  void addIfCrossing(llvm::Value &value, size_t home) {
    const Piece *own = pieceOf[home];
    Crossing crossing{&value, {}, own ? own->first : home, home};
    for (llvm::Use &use : value.uses()) {
      const size_t number = numbers.at(readerOf(use)->getParent());
      if (const Piece *other = pieceOf[number]; other != own) {
        crossing.uses.push_back(&use);
        crossing.last = std::max(crossing.last, other ? other->last : number);
      }
    }
    if (!crossing.uses.empty())
      crossings.push_back(std::move(crossing));
  }

  void findCrossings() {
    for (llvm::Argument &argument : function.args())
      addIfCrossing(argument, 0);
    std::vector<std::pair<size_t, size_t>> loops;
    for (auto [number, block] : llvm::enumerate(blocks)) {
      for (llvm::Instruction &op : *block)
        addIfCrossing(op, number);
      for (llvm::BasicBlock *next : llvm::successors(block))
        if (!pieceOf[number] && numbers.at(next) <= number)
          loops.emplace_back(numbers.at(next), number);
    }
    // What a loop takes from outside must last through all its passes.
    for (Crossing &crossing : crossings)
      for (auto [head, end] : loops)
        if (crossing.first < head && head <= crossing.last)
          crossing.last = std::max(crossing.last, end);
  }

  /// Bools are kept as ints, since targets differ in how they pack them.
  static llvm::Type *slotTypeOf(llvm::Value *value) {
    llvm::Type *type = value->getType();
    return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(32) : type;
  }

  uint64_t slotBytesOf(llvm::Value *value) const {
    return llvm::PowerOf2Ceil(function.getDataLayout().getTypeAllocSize(slotTypeOf(value)));
  }

  llvm::Align alignmentOf(llvm::Value *value) const {
    return std::min(llvm::Align(slotBytesOf(value)), frameAlignment);
  }

  /// The crossings come in the order of their first blocks.
  void placeSlots() {
    // By their size, and then by the last block that needs them.
    std::map<uint64_t, std::multimap<size_t, uint64_t>> slots;
    for (Crossing &crossing : crossings) {
      const uint64_t bytes = slotBytesOf(crossing.value);
      std::multimap<size_t, uint64_t> &alike = slots[bytes];
      if (!alike.empty() && alike.begin()->first < crossing.first) {
        crossing.offsetBytes = alike.extract(alike.begin()).mapped();
      } else {
        crossing.offsetBytes = llvm::alignTo(frameBytes, alignmentOf(crossing.value));
        frameBytes = crossing.offsetBytes + bytes;
      }
      alike.emplace(crossing.last, crossing.offsetBytes);
    }
  }

  llvm::Value *slotOf(llvm::IRBuilder<> &b, const Crossing &crossing) const {
    const Piece *piece = pieceOf[numbers.at(b.GetInsertBlock())];
    llvm::Value *base = piece ? piece->function->getArg(0) : static_cast<llvm::Value *>(frame);
    return b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), base, crossing.offsetBytes);
  }

  void passThroughFrame() {
    llvm::IRBuilder<> b(&blocks.front()->front());
    frame = b.CreateAlloca(llvm::ArrayType::get(b.getInt8Ty(), frameBytes));
    frame->setAlignment(frameAlignment);
    for (const Crossing &crossing : crossings) {
      llvm::Value *value = crossing.value;
      llvm::Type *type = slotTypeOf(value);
      auto *op = llvm::dyn_cast<llvm::Instruction>(value);
      if (!op || llvm::isa<llvm::AllocaInst>(op))
        b.SetInsertPoint(blocks.front()->getTerminator());
      else
        b.SetInsertPoint(*op->getInsertionPointAfterDef());
      b.CreateAlignedStore(b.CreateSExtOrBitCast(value, type), slotOf(b, crossing),
                           alignmentOf(value));
      // A phi must get one value for each block, however many edges come from it.
      llvm::SmallDenseMap<llvm::Instruction *, llvm::Value *> loaded;
      for (llvm::Use *use : crossing.uses) {
        llvm::Value *&copy = loaded[readerOf(*use)];
        if (!copy) {
          b.SetInsertPoint(readerOf(*use));
          copy = b.CreateAlignedLoad(type, slotOf(b, crossing), alignmentOf(value));
          if (type != value->getType())
            copy = b.CreateIsNeg(copy);
        }
        use->set(copy);
      }
    }
  }

  void moveOut(const Piece &piece) {
    llvm::BasicBlock *first = blocks[piece.first], *last = blocks[piece.last],
                     *next = blocks[piece.last + 1];
    auto *call = llvm::BasicBlock::Create(function.getContext(), "", &function, first);
    first->getSinglePredecessor()->getTerminator()->setSuccessor(0, call);
    llvm::IRBuilder<> b(call);
    b.SetCurrentDebugLocation(first->front().getDebugLoc());
    b.CreateCall(piece.function, frame);
    b.CreateBr(next);
    last->getTerminator()->eraseFromParent();
    llvm::ReturnInst::Create(function.getContext(), last);
    piece.function->splice(piece.function->end(), &function, first->getIterator(),
                           next->getIterator());
    if (!function.getSubprogram())
      return;
    llvm::DISubprogram *scope =
        llvm::MDNode::replaceWithDistinct(function.getSubprogram()->clone());
    piece.function->setSubprogram(scope);
    for (llvm::BasicBlock &block : *piece.function)
      for (llvm::Instruction &op : block)
        if (const llvm::DebugLoc &place = op.getDebugLoc())
          op.setDebugLoc(llvm::DILocation::get(op.getContext(), place.getLine(), 0, scope));
  }

  llvm::Function &function;
  std::vector<llvm::BasicBlock *> blocks;
  llvm::DenseMap<llvm::BasicBlock *, size_t> numbers;
  std::vector<Piece> pieces;
  /// For each block. Null if it stays in the function.
  std::vector<const Piece *> pieceOf;
  std::vector<Crossing> crossings;
  uint64_t frameBytes = 0;
  llvm::AllocaInst *frame = nullptr;
};

} // namespace

void outlineLongFunctions(llvm::Module &module) {
  for (llvm::Function *function : llvm::to_vector(llvm::make_pointer_range(module)))
    if (function->getInstructionCount() > longestWholeFunction)
      Outliner(*function).run();
}

void fenceLongBlocks(llvm::Function &function) {
  constexpr size_t mostPairs = 8192;
  for (llvm::BasicBlock &block : function) {
    size_t accesses = 0, stores = 0;
    for (llvm::Instruction &op : block) {
      if (!op.mayReadOrWriteMemory())
        continue;
      stores += op.mayWriteToMemory();
      if (++accesses * stores <= mostPairs)
        continue;
      // It makes no instruction, but no access is moved past it.
      llvm::IRBuilder<> b(&op);
      b.CreateCall(llvm::InlineAsm::get(llvm::FunctionType::get(b.getVoidTy(), false), "", "",
                                        /*hasSideEffects=*/true));
      accesses = stores = 0;
    }
  }
}

} // namespace evoc::codegen
