#include "compiler/LineMapper.h"

#include "compiler/codegen/cpu/CpuCodegen.h"
#include "dialects/evo/Origin.h"

namespace evoc {

/// Notes the text of each line too.
static CallPath pathOf(mlir::Location location, const Graph &graph, LineMap &lines) {
  CallPath path;
  for (mlir::FileLineColLoc place : evo::placesOf(location)) {
    FileLine line{place.getFilename().str(), place.getLine()};
    // A function that is written in place is called on its own line.
    if (!path.empty() && path.back() == line)
      continue;
    if (!lines.texts.contains(line))
      lines.texts[line] = llvm::StringRef(graph.linesOf(place)[line.line - 1]).trim();
    path.push_back(std::move(line));
  }
  return path;
}

Expected<std::shared_ptr<Plan>> compileWithLines(const std::shared_ptr<const Graph> &graph,
                                                 int optimizationLevel, const Targets &targets,
                                                 LineMap &lines) {
  const codegen::Processor &processor = targets.processors.front();
  const Expected<Kernels> kernels = lowerToKernels(graph, optimizationLevel, targets.lowering);
  EVOC_TRY(kernels);
  Expected<std::shared_ptr<Plan>> plan = generateCode(*kernels, {});
  EVOC_TRY(plan);
  const Expected<Kernels> scheduled = scheduleForCpu(*kernels, processor);
  EVOC_TRY(scheduled);
  codegen::CodeOrigins origins;
  Expected<CpuCode> code = codegen::generateCpuCode(scheduled->program(), processor, &origins);
  EVOC_TRY(code);

  for (mlir::Operation *step : kernel::stepsOf(scheduled->program())) {
    const std::string name = kernel::nameOfStep(step);
    // A kernel has no line of its own, so its first instructions go with its first op.
    CallPath path;
    step->walk([&](mlir::Operation *op) {
      if (path.empty())
        path = pathOf(op->getLoc(), *graph, lines);
    });
    if (auto entry = code->entries.find(name); entry != code->entries.end())
      lines.code[entry->second.offsetBytes] = {name, std::move(path)};
    else
      lines.otherSteps[name] = std::move(path);
  }
  // An instruction that has no line, such as a spill, goes with those before it.
  for (auto [offset, location] : origins) {
    CallPath path = pathOf(location, *graph, lines);
    auto after = lines.code.upper_bound(offset);
    if (path.empty() || after == lines.code.begin())
      continue;
    if (const LineMap::Stretch &before = std::prev(after)->second; path != before.path)
      lines.code[offset] = {before.kernel, std::move(path)};
  }
  (*plan)->cpuCode.push_back(std::move(*code));
  return plan;
}

} // namespace evoc
