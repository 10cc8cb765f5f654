#include "compiler/report/Listings.h"

#include "compiler/codegen/Backend.h"
#include "compiler/codegen/Outlining.h"
#include "dialects/evo/Origin.h"

#include <mlir/IR/AsmState.h>

using namespace mlir;

namespace evoc::report {

Listings listSteps(kernel::ProgramOp program) {
  AsmState::LocationMap places;
  AsmState state(program, OpPrintingFlags().elideLargeElementsAttrs().useLocalScope(), &places);
  std::string text;
  llvm::raw_string_ostream stream(text);
  program->print(stream, state);
  SmallVector<StringRef> printed;
  StringRef(text).split(printed, '\n');

  Listings listings;
  for (Operation *step : kernel::stepsOf(program)) {
    // The printer counts lines from 1.
    const size_t first = places.at(step).first - 1;
    auto indentOf = [&](size_t line) { return printed[line].find_first_not_of(' '); };
    size_t last = first;
    if (step->getNumRegions() > 0)
      do
        ++last;
      while (indentOf(last) != indentOf(first) || !printed[last].ends_with("}"));
    std::vector<ListingLine> &lines = listings[kernel::nameOfStep(step)];
    for (size_t line = first; line <= last; ++line)
      lines.push_back({printed[line].substr(indentOf(first)).str()});
    step->walk([&](Operation *op) {
      evo::Origins origins;
      origins.add(op->getLoc());
      if (auto place = places.find(op); place != places.end())
        lines[place->second.first - 1 - first].sourceLines = std::move(origins.lines);
    });
  }
  return listings;
}

/// The name of the function that a line of x86 or of PTX begins, if it begins one.
static StringRef functionBegunBy(StringRef line) {
  if (line.consume_front(".visible .entry "))
    return line.split('(').first;
  return !line.empty() && llvm::isAlpha(line.front()) && line.contains(':') ? line.split(':').first
                                                                            : "";
}

Listings listFunctions(StringRef assembly) {
  Listings listings;
  std::vector<ListingLine> *open = nullptr;
  std::set<unsigned> origins;
  for (StringRef line : llvm::split(assembly, '\n')) {
    if (StringRef name = functionBegunBy(line); !open && !name.empty()) {
      open = &listings[name.split(codegen::pieceMark).first.str()];
      origins.clear();
    }
    if (line.starts_with(".Lfunc_end"))
      open = nullptr;
    if (line.consume_front(codegen::originMark)) {
      origins.clear();
      for (unsigned number = 0; !(line = line.ltrim()).consumeInteger(10, number);)
        origins.insert(number);
      continue;
    }
    // These serve only the debug locations.
    const StringRef word = line.trim();
    if (!open || word.empty() || word.starts_with(".Ltmp") || word.starts_with("$L__tmp") ||
        word.contains("func_begin") || word.contains("func_end") || word.starts_with(".cfi_") ||
        word.starts_with(".file"))
      continue;
    open->push_back({line.str(), line.starts_with("\t") ? origins : std::set<unsigned>()});
    if (line == "}")
      open = nullptr;
  }
  return listings;
}

void addListings(Inspection &inspection, const std::string &kind, Listings listings) {
  for (KernelReport &kernel : allKernels(inspection))
    for (const std::string &name : {kernel.name, kernel.cudaJoin})
      if (auto found = listings.extract(name))
        llvm::append_range(kernel.listings[kind], found.mapped());
}

} // namespace evoc::report
