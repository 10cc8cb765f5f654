// Prints an inspection, for people and as JSON.
#include "compiler/report/Inspection.h"
#include "runtime/MemoryText.h"
#include "runtime/formats/ValueText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace evoc::report {

static std::string countOf(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Source text must not be able to drive the terminal.
static std::string printable(std::string line) {
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  line.erase(0, line.find_first_not_of(' '));
  return line;
}

static std::string formatKernel(const KernelReport &kernel, const Inspection &inspection) {
  std::string text = fmt::format("\n{}: {}\n", kernel.name,
                                 kernel.isLibrary ? "library kernel" : countOf(kernel.rows, "row"));
  auto addFact = [&](std::string_view label, const std::string &fact) {
    if (!fact.empty())
      text += fmt::format("  {:<8}{}\n", label, fact);
  };
  auto listOf = [](const std::vector<std::string> &names) {
    return fmt::format("{}", fmt::join(names, ", "));
  };
  addFact("apart", kernel.reason);
  addFact("roles", listOf(kernel.roles));
  addFact("reads", listOf(kernel.reads));
  addFact("writes", listOf(kernel.writes));
  addFact("cpu", kernel.cpuSchedule);
  addFact("cuda", kernel.cudaSchedule);
  for (unsigned line : kernel.sourceLines)
    text += fmt::format("  {:>5} | {}\n", line, printable(inspection.sourceLines[line - 1]));
  return text;
}

static std::string formatBuffers(const std::vector<BufferReport> &buffers) {
  using Row = std::array<std::string, 5>;
  std::vector<Row> rows{{"buffer", "type", "size", "offset", "holds"}};
  for (const BufferReport &buffer : buffers) {
    bool swaps = buffer.offsetBytes.size() == 2;
    std::string use = buffer.kind + (swaps ? ", in two places by turns" : "");
    if (!buffer.firstKernel.empty())
      use += buffer.firstKernel == buffer.lastKernel
                 ? fmt::format(", in {}", buffer.firstKernel)
                 : fmt::format(", from {} to {}", buffer.firstKernel, buffer.lastKernel);
    rows.push_back({buffer.name, buffer.type.toString(),
                    (swaps ? "2 x " : "") + formatMemorySize(buffer.type.bytes()),
                    fmt::format("{}", fmt::join(buffer.offsetBytes, ", ")), use});
  }
  std::array<size_t, 4> widths{};
  for (const Row &row : rows)
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  std::string text = "\n";
  for (const Row &row : rows) {
    for (size_t column = 0; column < widths.size(); ++column)
      text += fmt::format("{:<{}}  ", row[column], widths[column]);
    text += row.back() + '\n';
  }
  return text;
}

std::string formatText(const Inspection &inspection) {
  std::string text = fmt::format(
      "{} at -O{}: {} a generation, {} to initialise, an arena of {}\n", inspection.sourcePath,
      inspection.optimizationLevel, countOf(inspection.kernels.size(), "kernel"),
      inspection.initialKernels.size(), formatMemorySize(inspection.arenaBytes));
  for (const auto *phase : {&inspection.kernels, &inspection.initialKernels})
    for (const KernelReport &kernel : *phase)
      text += formatKernel(kernel, inspection);
  return text + formatBuffers(inspection.buffers);
}

template <class Range, class Format>
static std::string jsonList(const Range &items, Format format) {
  std::string text = "[";
  for (const auto &item : items)
    text += fmt::format("{}{}", text.size() > 1 ? "," : "", format(item));
  return text + ']';
}

static std::string jsonOrNull(const std::string &text) {
  return text.empty() ? "null" : jsonString(text);
}

static std::string kernelJson(const KernelReport &kernel) {
  return fmt::format(R"({{"name":{},"library":{},"rows":{},"source_lines":{},"roles":{},)"
                     R"("reads":{},"writes":{},"reason":{}}})",
                     jsonString(kernel.name), kernel.isLibrary,
                     kernel.isLibrary ? "null" : std::to_string(kernel.rows),
                     jsonList(kernel.sourceLines, std::identity()),
                     jsonList(kernel.roles, jsonString), jsonList(kernel.reads, jsonString),
                     jsonList(kernel.writes, jsonString), jsonOrNull(kernel.reason));
}

static std::string bufferJson(const BufferReport &buffer) {
  return fmt::format(R"({{"name":{},"kind":{},"type":{},"shape":{},"bytes":{},"offsets":{},)"
                     R"("first_kernel":{},"last_kernel":{}}})",
                     jsonString(buffer.name), jsonString(buffer.kind),
                     jsonString(nameOf(buffer.type.element)),
                     jsonList(buffer.type.shape, std::identity()), buffer.type.bytes(),
                     jsonList(buffer.offsetBytes, std::identity()), jsonOrNull(buffer.firstKernel),
                     jsonOrNull(buffer.lastKernel));
}

std::string formatJson(const Inspection &inspection) {
  return fmt::format(R"({{"source":{},"optimization_level":{},"arena_bytes":{},"kernels":{},)"
                     R"("initial_kernels":{},"buffers":{}}})"
                     "\n",
                     jsonString(inspection.sourcePath), inspection.optimizationLevel,
                     inspection.arenaBytes, jsonList(inspection.kernels, kernelJson),
                     jsonList(inspection.initialKernels, kernelJson),
                     jsonList(inspection.buffers, bufferJson));
}

} // namespace evoc::report
