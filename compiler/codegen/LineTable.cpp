#include "compiler/codegen/LineTable.h"

#include "dialects/evo/Origin.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>

using namespace mlir;

namespace evoc::codegen {

LineTable::LineTable(Operation *root, Output output)
    : origins{UnknownLoc::get(root->getContext())} {
  MLIRContext *context = root->getContext();
  auto newId = [&] { return DistinctAttr::create(UnitAttr::get(context)); };
  auto file = LLVM::DIFileAttr::get(context, "lines", "");
  auto unit = LLVM::DICompileUnitAttr::get(
      newId(), llvm::dwarf::DW_LANG_C, file, StringAttr::get(context, "evoc"), /*isOptimized=*/true,
      output == Output::Object ? LLVM::DIEmissionKind::LineTablesOnly
                               : LLVM::DIEmissionKind::DebugDirectivesOnly);
  DenseMap<Location, unsigned> numbers;
  root->walk([&](LLVM::LLVMFuncOp function) {
    if (function.isExternal())
      return;
    function.getBody().walk([&](Operation *op) {
      auto [entry, isNew] = numbers.try_emplace(op->getLoc(), origins.size());
      if (isNew)
        origins.push_back(op->getLoc());
      op->setLoc(FileLineColLoc::get(context, "lines", entry->second, 0));
    });
    auto scope = LLVM::DISubprogramAttr::get(
        context, newId(), unit, file, function.getNameAttr(), function.getNameAttr(), file, 0, 0,
        LLVM::DISubprogramFlags::Definition | LLVM::DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(context, {}), {}, {});
    function->setLoc(FusedLoc::get(context, {FileLineColLoc::get(context, "lines", 0, 0)}, scope));
  });
  if (output != Output::AnnotatedAssembly)
    return;
  for (Location location : origins) {
    evo::Origins own;
    own.add(location);
    marks.push_back(fmt::format("{} {}", originMark, fmt::join(own.lines, " ")));
  }
}

std::string LineTable::annotate(StringRef assembly) const {
  std::string text;
  for (StringRef line : llvm::split(assembly, '\n')) {
    StringRef rest = line.ltrim();
    // After the file's number comes the line's.
    if (unsigned number = 0; rest.consume_front(".loc\t") &&
                             !rest.drop_while(llvm::isDigit).ltrim().consumeInteger(10, number))
      line = marks[number < marks.size() ? number : 0];
    (text += line) += '\n';
  }
  return text;
}

} // namespace evoc::codegen
