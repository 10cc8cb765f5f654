// Prints an inspection for people.
#include "compiler/report/Inspection.h"
#include "runtime/support/MemoryText.h"
#include "runtime/support/PlainText.h"

#include <fmt/ranges.h>

namespace evoc::report {

static std::string describe(const CudaResources &used, const std::string &name) {
  std::string text = used.entry != name ? used.entry + ": " : "";
  text += countOf(used.registers, "register");
  auto add = [&](uint64_t bytes, std::string_view noun) {
    text += bytes ? fmt::format(", {} of {}", formatMemorySize(bytes), noun)
                  : fmt::format(", no {}", noun);
  };
  add(used.sharedBytes, "shared memory");
  add(used.spillBytes, "spills");
  if (used.stackBytes)
    add(used.stackBytes, "stack");
  return text;
}

static std::string describeExtent(const KernelReport &kernel) {
  if (kernel.isLibrary)
    return kernel.isExtern ? "external call" : "library kernel";
  return countOf(kernel.rows, "row") +
         (kernel.chunkRows > 0 ? fmt::format(", {} at a time", kernel.chunkRows) : "");
}

static std::string describePlace(const LaneNote &note) {
  if (note.line == 0)
    return "";
  return fmt::format("line {}{}: ", note.line, note.within.empty() ? "" : ", in " + note.within);
}

static std::string formatKernel(const KernelReport &kernel, const Inspection &inspection) {
  std::string text = fmt::format("\n{}: {}{}\n", kernel.name, describeExtent(kernel),
                                 kernel.isConditional ? ", in a loop or branch" : "");
  for (unsigned line : kernel.sourceLines) {
    std::string source = printable(inspection.sourceLines[line - 1]);
    text += fmt::format("  {:>5} | {}\n", line, source.erase(0, source.find_first_not_of(' ')));
  }
  auto addFact = [&](std::string_view label, const std::string &fact) {
    if (!fact.empty())
      text += fmt::format("  {:<8}{}\n", label, printable(fact));
  };
  auto addBuffers = [&](std::string_view label, uint64_t bytes, const auto &names) {
    if (!names.empty())
      addFact(label, fmt::format("{}: {}", formatMemorySize(bytes), fmt::join(names, ", ")));
  };
  addFact("roles", fmt::format("{}", fmt::join(kernel.roles, ", ")));
  addBuffers("reads", kernel.traffic.readBytes, kernel.reads);
  addBuffers("writes", kernel.traffic.writtenBytes, kernel.writes);
  addFact("cpu", kernel.cpuSchedule);
  addFact("cuda", kernel.cudaSchedule);
  for (const CudaResources &used : kernel.cudaResources)
    addFact(inspection.cudaArchitecture, describe(used, kernel.name));
  addFact("block", kernel.cudaBlockSchedule);
  addFact("ends", kernel.endsBecause);
  for (const LaneNote &note : kernel.cpuNotes)
    addFact(note.kind, describePlace(note) + note.text);
  return text;
}

static std::string formatBuffers(const std::vector<BufferReport> &buffers) {
  std::vector<std::vector<std::string>> rows{{"buffer", "type", "size", "offset", "holds"}};
  for (const BufferReport &buffer : buffers) {
    bool swaps = buffer.offsetBytes.size() == 2;
    std::string use = buffer.kind + (swaps ? ", in two places by turns" : "");
    if (!buffer.firstKernel.empty())
      use += buffer.firstKernel == buffer.lastKernel
                 ? fmt::format(", in {}", buffer.firstKernel)
                 : fmt::format(", from {} to {}", buffer.firstKernel, buffer.lastKernel);
    if (buffer.bytes < buffer.type.bytes())
      use += ", a chunk of rows at a time";
    rows.push_back({buffer.name, buffer.type.toString(),
                    (swaps ? "2 x " : "") + formatMemorySize(buffer.bytes),
                    fmt::format("{}", fmt::join(buffer.offsetBytes, ", ")), use});
  }
  return '\n' + formatTable(rows);
}

static std::string formatTotals(const Inspection &inspection) {
  std::vector<std::vector<std::string>> rows{
      {"a generation", "launches", "reads", "writes", "arena"}};
  auto add = [&](int level, const Totals &totals) {
    rows.push_back({fmt::format("at -O{}", level), std::to_string(totals.launches),
                    formatMemorySize(totals.traffic.readBytes),
                    formatMemorySize(totals.traffic.writtenBytes),
                    formatMemorySize(totals.arenaBytes)});
  };
  add(inspection.optimizationLevel, inspection.totals);
  if (inspection.optimizationLevel != 0)
    add(0, inspection.unfused);
  return '\n' + formatTable(rows);
}

static std::string formatCuda(const CudaReport &cuda, const Inspection &inspection) {
  std::vector<std::vector<std::string>> rows{
      {"on CUDA", fmt::format("{} launch{} and {} for the host in a generation", cuda.launches,
                              cuda.launches == 1 ? "" : "es", countOf(cuda.hostWaits, "wait"))},
      {"one block", cuda.unfit.empty()
                        ? fmt::format("of {} threads can be the whole run", cuda.blockThreads)
                        : "cannot be the whole run: " + cuda.unfit}};
  for (const CudaResources &used : cuda.blockResources)
    rows.push_back({inspection.cudaArchitecture, describe(used, "")});
  rows.push_back({"schedule", fmt::format("{}, with up to {} in a launch", cuda.schedule,
                                          countOf(cuda.generationsPerLaunch, "generation"))});
  for (const auto &[name, ways] : cuda.choices)
    rows.push_back({"choice", fmt::format("{}={}", name, fmt::join(ways, " or "))});
  for (const auto &[card, schedule] : cuda.measured)
    rows.push_back({"measured", fmt::format("{}, on {}", schedule, card)});
  return '\n' + formatTable(rows);
}

std::string formatText(const Inspection &inspection) {
  std::string text =
      fmt::format("{} at -O{}: {} a generation, {} to initialise, an arena of {}\n",
                  printable(inspection.sourcePath), inspection.optimizationLevel,
                  countOf(inspection.kernels.size(), "kernel"), inspection.initialKernels.size(),
                  formatMemorySize(inspection.totals.arenaBytes));
  for (const auto *phase : {&inspection.kernels, &inspection.initialKernels})
    for (const KernelReport &kernel : *phase)
      text += formatKernel(kernel, inspection);
  text += formatBuffers(inspection.buffers) + formatTotals(inspection);
  if (inspection.cuda)
    text += formatCuda(*inspection.cuda, inspection);
  if (!inspection.withoutPtxas.empty())
    text += fmt::format("\nRegisters and spills are not shown: {}.\n",
                        printable(inspection.withoutPtxas));
  return text;
}

} // namespace evoc::report
