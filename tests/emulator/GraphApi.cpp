// Entry points for graphs, whether captured from streams or built node by node.

#include "tests/emulator/Context.h"

#include <algorithm>
#include <utility>

using namespace evoc::emulator;

namespace {

/// Whether every node is one of `last`, or comes before one.
bool allLeadTo(const Graph &graph, std::set<size_t> last) {
  for (size_t node = graph.nodes.size(); node-- > 0;) {
    if (!last.contains(node))
      return false;
    last.insert(graph.nodes[node].dependencies.begin(), graph.nodes[node].dependencies.end());
  }
  return true;
}

/// A node shares a queue only with a node that it depends on, so that no order is added.
std::vector<size_t> assignQueues(const Graph &graph, Scheduler &scheduler) {
  std::vector<size_t> queues;
  std::vector<bool> continued(graph.nodes.size());
  for (const Graph::Node &node : graph.nodes) {
    auto last = std::ranges::find_if(node.dependencies, [&](size_t i) { return !continued[i]; });
    if (last == node.dependencies.end()) {
      queues.push_back(scheduler.addQueue());
    } else {
      continued[*last] = true;
      queues.push_back(queues[*last]);
    }
  }
  return queues;
}

CUgraphNode addNode(Graph &graph, Graph::Node node, const CUgraphNode *dependencies, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    auto found = graph.nodeHandles.find(dependencies[i]);
    requireValue(found != graph.nodeHandles.end(), "a dependency is not a node of this graph");
    requireValue(node.dependencies.insert(found->second).second, "a dependency is named twice");
  }
  const auto handle = std::bit_cast<CUgraphNode>(newHandleNumber());
  graph.nodeHandles[handle] = graph.nodes.size();
  graph.nodes.push_back(std::move(node));
  return handle;
}

/// A condition must be set anew before each look at it, so that no default is relied on.
void runConditional(Context &context, const Graph::Node &node, const Graph &body) {
  do {
    const std::optional<bool> holds = std::exchange(context.machine.conditions[node.condition], {});
    if (!holds)
      fail(undefinedBehaviour, "no kernel has set its condition");
    if (!*holds)
      return;
    for (const Graph::Node &inner : body.nodes) {
      context.memory.races.beginPart();
      try {
        inner.work.run();
      } catch (const Fault &fault) {
        fail(fault.code, inner.work.name, ": ", fault.cause);
      }
    }
  } while (node.isLoop);
}

/// A copy in which the conditional nodes have their work.
Graph withBodies(Context &context, Graph graph) {
  requireValue(graph.freeConditions.empty(), "a condition has no node");
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    Graph::Node &node = graph.nodes[index];
    if (graph.isBody && index > 0 && !node.dependencies.contains(index - 1))
      fail(CUDA_ERROR_NOT_SUPPORTED, "only a chain is emulated as a conditional node's body");
    if (node.body)
      node.work = {"a conditional node",
                   [&context, node, body = withBodies(context, context.graphs.get(*node.body))] {
                     runConditional(context, node, body);
                   }};
  }
  return graph;
}

void destroyGraph(Context &context, CUgraph handle) {
  for (const Graph::Node &node : context.graphs.get(handle).nodes)
    if (node.body)
      destroyGraph(context, *node.body);
  context.graphs.remove(handle);
}

} // namespace

CUresult cuStreamBeginCapture(CUstream handle, CUstreamCaptureMode mode) {
  return withContext([&](Context &context) {
    Stream &stream = context.stream(handle);
    if (&stream == &context.stream(nullptr))
      fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, "the legacy default stream cannot be captured");
    if (stream.capture)
      fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is already being captured");
    stream.capture = std::make_shared<Capture>(
        Capture{.origin = &stream, .mode = mode, .thread = std::this_thread::get_id()});
  });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return withContext([&](Context &context) {
    output(graph) = nullptr;
    Stream &stream = context.stream(handle);
    std::shared_ptr<Capture> capture = stream.capture;
    if (!capture)
      fail(CUDA_ERROR_ILLEGAL_STATE, "the stream is not being captured");
    if (capture->origin != &stream)
      fail(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "the capture began on another stream");
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        capture->thread != std::this_thread::get_id())
      fail(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, "the capture began on another thread");

    bool joined = allLeadTo(capture->graph, stream.lastNodes);
    capture->ended = true;
    for (auto &[each, member] : context.streams.objects) {
      if (member.capture != capture)
        continue;
      member.capture.reset();
      member.lastNodes.clear();
    }
    if (capture->invalidated)
      fail(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "an earlier error spoiled the capture");
    if (!joined)
      fail(CUDA_ERROR_STREAM_CAPTURE_UNJOINED, "a stream that joined the capture was not awaited");
    *graph = context.graphs.add(std::move(capture->graph));
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus *status) {
  return withContext([&](Context &context) {
    const Capture *capture = context.stream(handle).capture.get();
    output(status) = !capture               ? CU_STREAM_CAPTURE_STATUS_NONE
                     : capture->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                            : CU_STREAM_CAPTURE_STATUS_ACTIVE;
  });
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags == 0, "the flags must be 0");
    output(graph) = context.graphs.add({});
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode *handle, CUgraph graphHandle,
                              const CUgraphNode *dependencies, size_t dependencyCount,
                              const CUDA_KERNEL_NODE_PARAMS *parameters) {
  return withContext([&](Context &context) {
    requireValue(handle && parameters && (dependencies || !dependencyCount), "a pointer is null");
    *handle = addNode(context.graphs.get(graphHandle), {prepareLaunch(context, *parameters)},
                      dependencies, dependencyCount);
  });
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *handle, CUgraph graph,
                                        CUcontext owner, unsigned /*defaultValue*/,
                                        unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(owner == Device::get().primaryHandle(), "the context is not the current one");
    requireValue(flags == 0, "default values are not emulated");
    context.graphs.get(graph).freeConditions.insert(output(handle) = newHandleNumber());
    context.machine.conditions[*handle].reset();
  });
}

CUresult cuGraphAddNode(CUgraphNode *handle, CUgraph graphHandle, const CUgraphNode *dependencies,
                        const CUgraphEdgeData *edges, size_t dependencyCount,
                        CUgraphNodeParams *parameters) {
  return withContext([&](Context &context) {
    requireValue(handle && parameters && (dependencies || !dependencyCount), "a pointer is null");
    CUDA_CONDITIONAL_NODE_PARAMS &given = parameters->conditional;
    if (edges || parameters->type != CU_GRAPH_NODE_TYPE_CONDITIONAL || given.size != 1 ||
        given.type > CU_GRAPH_COND_TYPE_WHILE)
      fail(CUDA_ERROR_NOT_SUPPORTED, "only the conditional nodes of CUDA 12.4 are emulated");
    requireValue(given.ctx == Device::get().primaryHandle(), "the context is not the current one");
    requireValue(std::ranges::count(parameters->reserved0, 0) == 3 &&
                     std::all_of(reinterpret_cast<const char *>(&given + 1),
                                 reinterpret_cast<const char *>(parameters + 1),
                                 std::logical_not()),
                 "the unused bytes must be 0");
    Graph &graph = context.graphs.get(graphHandle);
    requireValue(graph.freeConditions.erase(given.handle) == 1,
                 "the condition is not this graph's, or has a node already");
    const auto body = std::make_shared<CUgraph>(context.graphs.add({.isBody = true}));
    given.phGraph_out = body.get();
    *handle = addNode(
        graph,
        {.body = body, .condition = given.handle, .isLoop = given.type == CU_GRAPH_COND_TYPE_WHILE},
        dependencies, dependencyCount);
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return withContext([&](Context &context) {
    requireValue(!context.graphs.get(graph).isBody, "the graph belongs to a conditional node");
    destroyGraph(context, graph);
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph handle,
                                     unsigned long long flags) {
  return withContext([&](Context &context) {
    requireValue(flags == 0, "flags are not emulated");
    Graph &graph = context.graphs.get(handle);
    const bool hasBodies = std::ranges::any_of(
        graph.nodes, [](const Graph::Node &node) { return node.body != nullptr; });
    if (graph.isBody || (std::exchange(graph.isInstantiated, true) && hasBodies))
      fail(CUDA_ERROR_NOT_SUPPORTED, "a graph with conditional nodes has one executable");
    output(executable) = context.executableGraphs.add(
        {withBodies(context, graph), assignQueues(graph, context.scheduler)});
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return withContext([&](Context &context) { context.executableGraphs.remove(executable); });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return withContext([&](Context &context) {
    context.executableGraphs.get(executable);
    Context::forbidCapture(context.stream(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream streamHandle) {
  return withContext([&](Context &context) {
    ExecutableGraph &executable = context.executableGraphs.get(handle);
    Stream &stream = context.stream(streamHandle);
    Context::forbidCapture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    Clock start = context.startOfNewWork(stream);
    start.join(executable.lastLaunch);
    std::vector<Clock> ends;
    for (const Graph::Node &node : executable.graph.nodes) {
      Clock after = start;
      for (size_t dependency : node.dependencies)
        after.join(ends[dependency]);
      ends.push_back(
          context.scheduler.enqueue(executable.queueOfNode[ends.size()], after, node.work));
      stream.clock.join(ends.back());
    }
    executable.lastLaunch = stream.clock;
  });
}
