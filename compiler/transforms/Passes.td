// The passes between the front end and the code generators. Pipeline.cpp gives their order, and
// each one's file states what it needs and what it guarantees. None may change a result's bits.
#ifndef EVOC_PASSES
#define EVOC_PASSES

include "mlir/Pass/PassBase.td"

class GraphPass<string name, string text> : Pass<name, "evo::ProgramOp"> { let summary = text; }
class KernelPass<string name, string text> : Pass<name, "kernel::ProgramOp"> { let summary = text; }

//===------------------------------------------------------------------------------------------===//
// On the graph
//===------------------------------------------------------------------------------------------===//

def LiftExternsPass
    : GraphPass<"lift-externs", "Call external code with all the rows of the maps round it">;
def ShardObjectivesPass : GraphPass<"shard-objectives", "Let each rank evaluate its own rows">;
def InlineRolesPass
    : GraphPass<"inline-roles", "Replace operators by their bodies, and objectives by maps">;
def InlineObservePass
    : GraphPass<"inline-observe", "Copy the tracks and stops to the end of each phase">;
def MarkUniqueScattersPass
    : GraphPass<"mark-unique-scatters", "Find the scatters whose indices all differ">;
def ExpandCompositesPass : GraphPass<"expand-composites", "Replace composites by their bodies">;
def ChainBranchesPass
    : GraphPass<"chain-branches", "Carry a tensor through the two sides of an if that returns">;
def PruneRegionsPass : GraphPass<"prune-regions", "Drop what loops carry and maps yield in vain">;
def SpeculateBranchesPass
    : GraphPass<"speculate-branches", "Compute a cheap branch always, and choose">;
def UnrollAccumulationsPass
    : GraphPass<"unroll-accumulations", "Write out passes that add a little to a large tensor">;
def BatchMapsPass
    : GraphPass<"batch-maps", "Rewrite each map that can be, to work on all rows at once"> {
  let options = [
    Option<"sharesScatters", "shares-scatters", "bool", "false",
           "Also a map of few rows that each make a large scatter">
  ];
}
def ExpandScansPass : GraphPass<"expand-scans", "Compute running sums as products, level by level">;
def NarrowProductsPass
    : GraphPass<"narrow-products", "Compute only the used rows and columns of a product">;
def HoistInvariantsPass
    : GraphPass<"hoist-invariants", "Move what does not change out of loops, maps and generations">;
def SimplifyPass : GraphPass<"simplify", "Fold, and remove the checks that ranges rule out">;
def NarrowSortsPass : GraphPass<"narrow-sorts", "Find only those places of a sort that are used">;
def FillLazilyPass
    : GraphPass<"fill-lazily", "Note which rows of a stack are written, instead of filling it">;
def PackExternsPass : GraphPass<"pack-externs", "Put the active rows of an external call first">;
def OpenMapsPass : GraphPass<"open-maps", "Let all the workers share each of a few large rows"> {
  let options = [
    Option<"onlySingleRows", "only-single-rows", "bool", "false", "Only maps that have one row">
  ];
}
def ConfineLoopsPass
    : GraphPass<"confine-loops", "Keep a loop inside one kernel, unless workers could share it">;
def ShareScattersPass : GraphPass<"share-scatters", "Share large scatters between workers">;
def TileProductsPass
    : GraphPass<"tile-products", "Take a large product a panel of its columns at a time">;
def SplitReductionsPass
    : GraphPass<"split-reductions", "Share long reductions and products between workers"> {
  let options = [
    Option<"onlyTooLong", "only-too-long", "bool", "false", "Only those that one loop cannot count">
  ];
}
def SkipIdleRowsPass
    : GraphPass<"skip-idle-rows", "Set apart the work on rows whose results a mask discards">;
def PackOperandsPass : GraphPass<"pack-operands", "Lay out a product's operands for its lanes">;
def LowerCountedLoopsPass
    : GraphPass<"lower-counted-loops", "Give each counted loop a flag and a counter to carry">;

def FusePass : Pass<"fuse", "mlir::ModuleOp"> {
  let summary = "Lower to as few kernels and buffers as the rules allow";
  let dependentDialects = ["kernel::KernelDialect"];
  let options = [
    Option<"unfused", "unfused", "bool", "false", "Give each op a kernel and a buffer instead">,
    Option<"localBytes", "local-bytes", "int64_t", "kernel::usualLocalBytes",
           "What a kernel may keep to itself for one row">,
    Option<"spareBytes", "spare-bytes", "int64_t", "0",
           "What a value may take that is stored only for its layout">,
    Option<"probes", "probes", "bool", "false", "Keep the graph, and note what each step computes">
  ];
}

//===------------------------------------------------------------------------------------------===//
// On the kernels
//===------------------------------------------------------------------------------------------===//

def MergeSweepsPass : KernelPass<"merge-sweeps", "Join passes over a row, and drop unread buffers">;
def UpdateInPlacePass : KernelPass<"update-in-place", "Give a state one buffer where that is safe">;
def FeedExternsPass
    : KernelPass<"feed-externs", "Let an external call take rows as a kernel makes them">;
def RecycleTemporariesPass
    : KernelPass<"recycle-temporaries", "Mark the buffers that one kernel's rows keep to themselves">;
def PlanArenaPass : KernelPass<"plan-arena", "Place the buffers"> {
  let options = [Option<"reuse", "reuse", "bool", "true", "Share memory between lifetimes">];
}
def ChunkRowsPass
    : KernelPass<"chunk-rows", "Run kernels a chunk of rows at a time, so that the arena fits"> {
  let options = [Option<"limitBytes", "limit-bytes", "uint64_t", "UINT64_MAX", "Of the arena">];
}

//===------------------------------------------------------------------------------------------===//
// On a target's own copy of them
//===------------------------------------------------------------------------------------------===//

def ScheduleCpuPass : KernelPass<"schedule-cpu", "Deal rows and sweeps to the lanes of vectors"> {
  let options = [
    Option<"lanes", "lanes", "int64_t", "8", "Of 32 bits, in a vector">,
    Option<"doublesDraws", "doubles-draws", "bool", "false",
           "Give a sweep that draws twice the usual vectors at a time">
  ];
}
def ScheduleCudaPass : KernelPass<"schedule-cuda", "Give each row a thread, a warp or a block"> {
  let options = [
    Option<"way", "way", "std::string", "", "thread, warp or block for every kernel that can have it">
  ];
}
def StageProductsPass
    : KernelPass<"stage-products", "Let a CUDA block's rows share a product's common operand">;
def ScheduleOneBlockPass
    : KernelPass<"schedule-one-block", "Deal every step of a small run to one CUDA block">;
def JoinLaunchesPass : KernelPass<"join-launches", "Let small steps share a CUDA launch">;

#endif
