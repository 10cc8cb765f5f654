// Prints an inspection as JSON, alone or inside the page that draws it.
#include "compiler/report/Inspection.h"

#include "runtime/support/Json.h"

namespace evoc::embedded {
std::string_view reportPage();
std::string_view reportScript();
std::string_view reportStyle();
} // namespace evoc::embedded

namespace evoc::report {
namespace {

Json resourcesJson(const CudaResources &used) {
  return {{"entry", used.entry},
          {"registers", used.registers},
          {"shared_bytes", used.sharedBytes},
          {"stack_bytes", used.stackBytes},
          {"spill_bytes", used.spillBytes}};
}

Json noteJson(const LaneNote &note) {
  return {{"kind", note.kind},
          {"line", note.line ? Json(note.line) : Json()},
          {"within", orNull(note.within)},
          {"text", note.text}};
}

Json kernelJson(const KernelReport &kernel) {
  Json json{{"name", kernel.name},
            {"library", kernel.isLibrary},
            {"extern", kernel.isExtern},
            {"conditional", kernel.isConditional},
            {"rows", kernel.isLibrary ? Json() : Json(kernel.rows)},
            {"chunk_rows", kernel.chunkRows > 0 ? Json(kernel.chunkRows) : Json()},
            {"source_lines", kernel.sourceLines},
            {"roles", kernel.roles},
            {"reads", kernel.reads},
            {"writes", kernel.writes},
            {"bytes_read", kernel.traffic.readBytes},
            {"bytes_written", kernel.traffic.writtenBytes},
            {"cpu_schedule", orNull(kernel.cpuSchedule)},
            {"cpu_notes", arrayOf(kernel.cpuNotes, noteJson)},
            {"cuda_schedule", orNull(kernel.cudaSchedule)},
            {"cuda_block_schedule", orNull(kernel.cudaBlockSchedule)},
            {"cuda_join", orNull(kernel.cudaJoin)},
            {"cuda_resources", arrayOf(kernel.cudaResources, resourcesJson)},
            {"ends_because", kernel.endsBecause}};
  for (const auto &[kind, lines] : kernel.listings)
    json["listings"][kind] = arrayOf(
        lines, [](const ListingLine &line) { return Json::array({line.text, line.sourceLines}); });
  return json;
}

Json bufferJson(const BufferReport &buffer) {
  return {{"name", buffer.name},
          {"kind", buffer.kind},
          {"type", nameOf(buffer.type.element)},
          {"shape", buffer.type.shape},
          {"bytes", buffer.bytes},
          {"offsets", buffer.offsetBytes},
          {"first_kernel", orNull(buffer.firstKernel)},
          {"last_kernel", orNull(buffer.lastKernel)}};
}

Json totalsJson(const Totals &totals) {
  return {{"launches", totals.launches},
          {"bytes_read", totals.traffic.readBytes},
          {"bytes_written", totals.traffic.writtenBytes},
          {"arena_bytes", totals.arenaBytes}};
}

/// Each is null if that target is left out.
Json cudaJson(const std::optional<CudaReport> &report) {
  const CudaReport cuda = report.value_or(CudaReport());
  Json choices = Json::object();
  for (const auto &[name, ways] : cuda.choices)
    choices[name] = ways;
  Json json{{"cuda_launches", cuda.launches},
            {"cuda_host_waits", cuda.hostWaits},
            {"cuda_generations_per_launch", cuda.generationsPerLaunch},
            {"cuda_schedule", cuda.schedule},
            {"cuda_choices", choices},
            {"cuda_measured", cuda.measured},
            {"cuda_block",
             {{"threads", cuda.blockThreads > 0 ? Json(cuda.blockThreads) : Json()},
              {"unfit", orNull(cuda.unfit)},
              {"resources", arrayOf(cuda.blockResources, resourcesJson)}}}};
  if (!report)
    for (Json &value : json)
      value = nullptr;
  return json;
}

Json inspectionJson(const Inspection &inspection) {
  Json json{{"source", inspection.sourcePath},
            {"optimization_level", inspection.optimizationLevel},
            {"cpu", orNull(inspection.cpuLevel)},
            {"cuda_architecture", orNull(inspection.cudaArchitecture)}};
  json.update(totalsJson(inspection.totals));
  json.update(cudaJson(inspection.cuda));
  json["unfused"] = totalsJson(inspection.unfused);
  json["kernels"] = arrayOf(inspection.kernels, kernelJson);
  json["initial_kernels"] = arrayOf(inspection.initialKernels, kernelJson);
  json["buffers"] = arrayOf(inspection.buffers, bufferJson);
  return json;
}

Json flowJson(const FlowGraph &flow) {
  auto nodeJson = [](const FlowGraph::Node &node) -> Json {
    return {{"kind", node.kind},
            {"name", orNull(node.name)},
            {"kernel", orNull(node.kernel)},
            {"line", node.line ? Json(node.line) : Json()},
            {"source_lines", node.sourceLines},
            {"details", node.details}};
  };
  auto edgeJson = [](const auto &edge) -> Json {
    return {{"from", edge.first.first}, {"to", edge.first.second}, {"buffer", orNull(edge.second)}};
  };
  return {{"nodes", arrayOf(flow.nodes, nodeJson)}, {"edges", arrayOf(flow.edges, edgeJson)}};
}

} // namespace

std::string formatJson(const Inspection &inspection) {
  Json json = inspectionJson(inspection);
  for (const char *phase : {"kernels", "initial_kernels"})
    for (Json &kernel : json[phase])
      kernel.erase("listings");
  return printJson(json);
}

std::string formatPage(const Inspection &inspection) {
  Json json = inspectionJson(inspection);
  json["without_ptxas"] = orNull(inspection.withoutPtxas);
  json["source_text"] = inspection.sourceLines;
  json["flow"] = flowJson(inspection.flow);
  // With no '<' in it, nothing in the data can end its script element.
  std::string data;
  for (char c : printJson(json))
    c == '<' ? data += "\\u003c" : data += c;
  data.pop_back();

  // The data goes in last, since it may hold what looks like a placeholder.
  std::string page(embedded::reportPage());
  for (auto [placeholder, text] :
       {std::pair<std::string_view, std::string_view>{"/*STYLE*/", embedded::reportStyle()},
        {"/*SCRIPT*/", embedded::reportScript()},
        {"/*DATA*/", data}})
    page.replace(page.find(placeholder), placeholder.size(), text);
  return page;
}

} // namespace evoc::report
