#include "compiler/report/FlowGraph.h"

#include "compiler/reference/Array.h"
#include "dialects/evo/Origin.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::report {
namespace {

/// Nodes, each with the buffer through which its value comes.
using Sources = std::map<size_t, std::string>;

/// A statement is known by the lines of the calls that lead to it. A role ends them.
struct Key {
  std::vector<unsigned> lines;
  std::string role;
  auto operator<=>(const Key &) const = default;
};

Key keyOf(Location location) {
  Key key;
  for (evo::Frame frame : evo::framesOf(location)) {
    if (frame.line != 0)
      key.lines.push_back(frame.line);
    if (!frame.role.empty())
      return {key.lines, frame.role.str()};
  }
  return key;
}

/// Empty for plain arithmetic.
StringRef detailOf(Operation *op) {
  if (auto draw = dyn_cast<DrawOp>(op))
    return draw.getDistribution() == evo::Distribution::Bits
               ? "randint"
               : stringifyDistribution(draw.getDistribution());
  if (auto apply = dyn_cast<ApplyOp>(op);
      apply && isFloat(apply.getType()) && !evo::isSimple(apply.getFn(), apply.getType()))
    return stringifyFn(apply.getFn());
  if (auto call = dyn_cast<ExternOp>(op))
    return call.getExchanges() ? "exchange" : "extern";
  // Its name is its number, and then that of the built-in.
  if (auto library = dyn_cast<LibraryOp>(op))
    return library.getName().split('_').second;
  return isa<LoadOp>(op) ? "gather" : "";
}

class FlowTracer {
public:
  FlowGraph trace(PhaseOp phase) {
    for (Operation *step : stepsOf(phase)) {
      kernel = kernel::nameOfStep(step);
      latest.clear();
      step->walk([&](Operation *op) { visit(op); });
    }
    for (Value written : BufferUses(phase).written) {
      const BufferKind kind = bufferOf(written).getKind();
      if (kind == BufferKind::State || kind == BufferKind::Track)
        connect(writers[written],
                addBuffer(written, kind == BufferKind::State ? "next_state" : "track"));
    }
    return std::move(graph);
  }

private:
  size_t addBuffer(Value buffer, StringRef kind) {
    graph.nodes.push_back({.kind = kind.str(),
                           .name = bufferOf(buffer).getName().str(),
                           .details = {reference::toTensorType(buffer.getType()).toString()}});
    return graph.nodes.size() - 1;
  }

  Sources contentsOf(Value buffer) {
    if (writers.contains(buffer) || isLocal(buffer))
      return writers[buffer];
    const BufferKind kind = bufferOf(buffer).getKind();
    if (!given.contains(buffer))
      given[buffer] =
          addBuffer(buffer, kind == BufferKind::Temporary ? "value" : stringifyBufferKind(kind));
    return {{given[buffer], bufferOf(buffer).getName().str()}};
  }

  Sources sourcesOf(ValueRange values) const {
    Sources sources;
    for (Value value : values)
      sources.merge(flows.lookup(value));
    return sources;
  }

  void visitReductions(SweepOp sweep) {
    for (OpResult result : sweep->getResults()) {
      const unsigned number = result.getResultNumber();
      if (Sources sources = sourcesOf(sweep.getYielded(number)); !sources.empty())
        flows[result] = addWork(evo::locationOfResult(result), sources,
                                stringifyReduction(sweep.getReduction(number)));
    }
  }

  /// A value is stored by whatever made it, unless that lies on another line than an assignment.
  bool isStoredByMaker(StoreOp store, const Sources &sources) const {
    if (sources.size() != 1 || !sources.begin()->second.empty() ||
        sources != flows.lookup(store.getValue()))
      return false;
    const bool isState =
        !isLocal(store.getBuffer()) && bufferOf(store.getBuffer()).getKind() == BufferKind::State;
    const std::vector<unsigned> lines = keyOf(store.getLoc()).lines;
    return !isState || lines.empty() ||
           graph.nodes[sources.begin()->first].sourceLines.contains(lines.back());
  }

  void visit(Operation *op) {
    if (auto sweep = dyn_cast<SweepOp>(op))
      return visitReductions(sweep);
    if (isa<RowsOp, WhileOp, YieldOp, LocalOp>(op))
      return;
    Sources sources = sourcesOf(op->getOperands());
    if (isa<LoadOp, SortOp, StepOp>(op))
      for (Value buffer : BufferUses(op).read)
        sources.merge(contentsOf(buffer));

    // Moving a value is no work of the statement's, unless an index that was computed picks it.
    auto load = dyn_cast<LoadOp>(op);
    auto store = dyn_cast<StoreOp>(op);
    if (isa<DrawOp, SortOp, StepOp>(op) || (load && !flows.lookup(load.getIndex()).empty()) ||
        (store && !isStoredByMaker(store, sources)) ||
        (!sources.empty() && isa<ApplyOp, CheckOp>(op)))
      sources = addWork(op->getLoc(), sources, detailOf(op));
    for (Value result : op->getResults())
      flows[result] = sources;
    if (isa<StoreOp, SortOp, StepOp>(op))
      for (Value buffer : BufferUses(op).written)
        writers[buffer][sources.begin()->first] =
            isLocal(buffer) ? "" : bufferOf(buffer).getName().str();
  }

  /// To the statement's latest node, or to a new one if that would close a cycle.
  Sources addWork(Location location, const Sources &sources, StringRef detail) {
    const Key key = keyOf(location);
    auto found = latest.find(key);
    if (found == latest.end() || leadsToAny(found->second, sources)) {
      auto [role, name] = StringRef(key.role).split(' ');
      found = latest.insert_or_assign(key, graph.nodes.size()).first;
      graph.nodes.push_back({role.empty() ? "step" : role.str(), name.str(), kernel,
                             key.lines.empty() ? 0 : key.lines.back()});
    }
    evo::Origins origins;
    origins.add(location);
    FlowGraph::Node &node = graph.nodes[found->second];
    node.sourceLines.merge(origins.lines);
    if (!detail.empty() && !llvm::is_contained(node.details, detail))
      node.details.push_back(detail.str());
    connect(sources, found->second);
    return {{found->second, ""}};
  }

  void connect(const Sources &sources, size_t node) {
    for (const auto &[source, buffer] : sources)
      if (source != node)
        graph.edges.try_emplace({source, node}, buffer);
  }

  bool leadsToAny(size_t start, const Sources &sources) const {
    llvm::SetVector<size_t> reached;
    reached.insert(start);
    for (size_t next = 0; next < reached.size(); ++next) {
      const size_t from = reached[next];
      if (from != start && sources.contains(from))
        return true;
      for (auto edge = graph.edges.lower_bound({from, 0});
           edge != graph.edges.end() && edge->first.first == from; ++edge)
        reached.insert(edge->first.second);
    }
    return false;
  }

  FlowGraph graph;
  std::string kernel;
  std::map<Key, size_t> latest;
  DenseMap<Value, Sources> flows, writers;
  DenseMap<Value, size_t> given;
};

} // namespace

FlowGraph traceFlow(PhaseOp phase) { return FlowTracer().trace(phase); }

} // namespace evoc::report
