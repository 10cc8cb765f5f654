// The kernel dialect: how a program is computed, as steps over buffers.
#ifndef KERNEL_OPS
#define KERNEL_OPS

include "dialects/evo/EvoEnums.td"
include "dialects/kernel/KernelEnums.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::evoc::kernel";
  let summary = "Fused kernels and their buffers";
  let description = [{
    A kernel is a scalar program for one row, run over all rows in any order. Buffers are addressed
    by a flat row-major index, which has 64 bits only where 32 are too few.

    Left out on purpose: thread ids, vector types and barriers, so that one kernel serves every
    target. A schedule is added for each, to a copy of the program: it says which loops are spread
    over lanes, and on CUDA which threads take a row and which steps share a launch.

    `kernel.probes` is described in compiler/transforms/fusion/Probes.h.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let discardableAttrs = (ins "::mlir::DenseI64ArrayAttr":$probes);
  let useDefaultAttributePrinterParser = 1;
}

def Kernel_BlockShape : AttrDef<Kernel_Dialect, "BlockShape"> {
  let mnemonic = "threads";
  let summary = "How a kernel's rows are dealt to the threads of a CUDA block";
  let description = [{
    A row has one thread; or 4, 8, 16 or all of a warp's; or the whole block, which is a power of two of warps. A step of
    several rows counts as one. `fills_device` tells that other warps can run while one waits.
  }];
  let parameters = (ins "int64_t":$threads_per_row, "int64_t":$rows_per_block, "bool":$fills_device);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    int64_t getThreads() const { return getThreadsPerRow() * getRowsPerBlock(); }
  }];
}

def Kernel_Step : OpInterface<"StepOp"> {
  let cppNamespace = "::evoc::kernel";
  let description = [{ What the runtime runs and times under one name. }];
  let methods = [
    InterfaceMethod<"A symbol of the generated code.", "::llvm::StringRef", "getName">,
    InterfaceMethod<"Tells the user why it is not part of an earlier step.",
                    "std::optional<::llvm::StringRef>", "getReason">,
  ];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<Kernel_Dialect, mnemonic, traits>;

def Kernel_Element : AnyTypeOf<[F32, F64, I32, I64, I1, F16, BF16]>;
def Kernel_Buffer : StaticShapeMemRefOf<[F32, F64, I32, I64, I1, F16, BF16]>;
def Kernel_Flag : MemRefRankOf<[I1], [0]>;
def Kernel_Index : AnyTypeOf<[I32, I64]>;
defvar Kernel_InPhase = ParentOneOf<["PhaseOp", "RepeatOp"]>;
defvar Kernel_InPhaseOrJoin = ParentOneOf<["PhaseOp", "RepeatOp", "JoinOp"]>;
class Kernel_Count<string absent> : DefaultValuedOptionalAttr<I32Attr, absent>;

//===------------------------------------------------------------------------------------------===//
// Structure
//===------------------------------------------------------------------------------------------===//

def Kernel_ProgramOp : Kernel_Op<"program",
    [IsolatedFromAbove, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Buffers, then the phase of generation 0, then that of every later one";
  let description = [{
    Once `arena_bytes` is set, the verifier checks that every buffer has its place in the arena and
    that no two that are live at once overlap.

    `local_bytes` is what a launch may keep to itself for one row, scalars aside. A program that is
    `unfused` has many small kernels, and nobody runs it for its speed.

    With `block_threads`, its schedule is for one CUDA block of that size to run all the steps.
    `unfit` says why no block can.
  }];
  let arguments = (ins OptionalAttr<I64Attr>:$arena_bytes,
                       DefaultValuedOptionalAttr<I64Attr, "usualLocalBytes">:$local_bytes,
                       UnitAttr:$unfused, Kernel_Count<"0">:$block_threads,
                       OptionalAttr<StrAttr>:$unfit);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "(`arena` $arena_bytes^)? attr-dict-with-keyword $bodyRegion";
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    PhaseOp getInitialPhase();
    PhaseOp getGenerationPhase();
  }];
}

def Kernel_PhaseOp : Kernel_Op<"phase",
    [HasParent<"ProgramOp">, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Steps that run in order";
  let arguments = (ins StrAttr:$name);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$name attr-dict-with-keyword $bodyRegion";
  let hasVerifier = 1;
}

def Kernel_BufferOp : Kernel_Op<"buffer",
    [HasParent<"ProgramOp">, DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "Memory for one tensor";
  let description = [{
    `number` is the position of a state, track or param among its kind. `offsets` is its place in
    the arena in bytes: two places for a state that has a `kernel.previous`, used in turn.

    With `chunk [held, rows]` it has room for only `held` of its `rows` equal parts, for a kernel
    that runs so many rows at a time. It is addressed as if it were whole.

    One that is `recycled` has an equal part for each row of the one kernel that uses it. A CPU's
    worker does all its steps in the parts of its first, which then stay in its cache; and lanes
    across rows interleave theirs.
  }];
  let arguments = (ins Kernel_BufferKind:$kind, StrAttr:$name, OptionalAttr<I32Attr>:$number,
                       OptionalAttr<ElementsAttr>:$data, OptionalAttr<DenseI64ArrayAttr>:$offsets,
                       OptionalAttr<DenseI64ArrayAttr>:$chunk, UnitAttr:$recycled);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat = [{
    $kind $name (`number` $number^)? (`at` $offsets^)? (`chunk` $chunk^)?
    (`recycled` $recycled^)? attr-dict `:` type($result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// In the arena.
    int64_t getBytes();
    /// Of each row, if it holds only a chunk of them; and otherwise 0.
    int64_t getRowBytes();
    /// Null unless this is a state that swaps between two places.
    PreviousOp getPrevious();
  }];
}

def Kernel_PreviousOp : Kernel_Op<"previous",
    [HasParent<"ProgramOp">, AllTypesMatch<["state", "result"]>,
     DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>]> {
  let summary = "A state as the generation before left it";
  let arguments = (ins Kernel_Buffer:$state);
  let results = (outs Kernel_Buffer:$result);
  let assemblyFormat = "$state attr-dict `:` type($result)";
  let hasVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Steps
//===------------------------------------------------------------------------------------------===//

def Kernel_ExternOp : Kernel_Op<"extern", [Kernel_Step, Kernel_InPhase]> {
  let summary = "evo.extern, of all rows or of the first `count`";
  let description = [{
    If it is `fed`, the kernel before it writes the source row by row, and the two may take turns
    over chunks of rows. All the buffers of both are then live throughout. Before one that
    `exchanges`, that kernel runs only on this rank's rows, so no other step may use what it writes.
    Those rows begin at a multiple of `row_granule`.
  }];
  let arguments = (ins StrAttr:$name, I32Attr:$number, I32Attr:$rows,
                       Arg<Kernel_Buffer, "", [MemRead]>:$source,
                       Arg<Kernel_Buffer, "", [MemWrite]>:$scores,
                       Arg<Optional<Kernel_Buffer>, "", [MemRead]>:$count,
                       OptionalAttr<StrAttr>:$reason, UnitAttr:$exchanges, UnitAttr:$fed,
                       Kernel_Count<"1">:$row_granule);
  let assemblyFormat = [{
    $name (`fed` $fed^)? $number `rows` $rows $source `into` $scores (`count` $count^)? attr-dict
    `:` type($source) `,` type($scores) (`,` type($count)^)?
  }];
  let hasVerifier = 1;
}

def Kernel_RowsOp : Kernel_Op<"rows",
    [Kernel_Step, Kernel_InPhaseOrJoin, NoTerminator, SingleBlock]> {
  let summary = "A kernel: its body takes a row's number, and runs for every row";
  let description = [{
    Of a buffer that the kernel writes, a row reads only its own part. With a `chunk`, so many rows
    are done before the next begin. `live` has a bool for each row, and a target may leave out the
    rows where it is false.

    The rest is its schedule. It works on `step` rows at a time: each in a lane of its own if it is
    `spread`, and otherwise one after the other within each op. On CUDA it has a `shape`.
  }];
  let arguments = (ins StrAttr:$name, ConfinedAttr<I32Attr, [IntPositive]>:$count,
                       Optional<MemRefRankOf<[I1], [1]>>:$live,
                       OptionalAttr<StrAttr>:$reason, OptionalAttr<Kernel_BlockShape>:$shape,
                       Kernel_Count<"0">:$chunk_rows, Kernel_Count<"1">:$step, UnitAttr:$spread);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $name $count (`live` $live^ `:` type($live))? (`chunk` $chunk_rows^)? (`step` $step^)?
    (`spread` $spread^)? (`shape` $shape^)? attr-dict-with-keyword $bodyRegion
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    /// The buffers that its function takes, in the program's order, which no schedule changes.
    ::llvm::SmallVector<::mlir::Value> getBuffers();
    /// The next step, if this kernel feeds it.
    ExternOp getFedExtern();
    /// Whether a launch of it is given the rows to work on.
    bool takesRange();
    /// The most shared memory that the locals of one row can take.
    int64_t getLocalBytes();
    /// The part of that which its present schedule puts there.
    int64_t getSharedBytes();
  }];
}

def Kernel_LibraryOp : Kernel_Op<"library",
    [Kernel_Step, Kernel_InPhaseOrJoin, AttrSizedOperandSegments]> {
  let summary = "A kernel of the runtime's own, such as a top-k";
  let description = [{
    The runtime's table of them says what each `kernel` takes, and checks it against the plan.
  }];
  let arguments = (ins StrAttr:$name, StrAttr:$kernel, DenseI64ArrayAttr:$parameters,
                       Arg<Variadic<Kernel_Buffer>, "", [MemRead]>:$inputs,
                       Arg<Variadic<Kernel_Buffer>, "", [MemWrite]>:$outputs,
                       Arg<Kernel_Buffer, "", [MemWrite]>:$scratch, OptionalAttr<StrAttr>:$reason);
  let assemblyFormat = [{
    $name $kernel $parameters `(` $inputs `:` type($inputs) `)`
    `into` $outputs `:` type($outputs) `scratch` $scratch `:` type($scratch) attr-dict
  }];
  let hasVerifier = 1;
}

def Kernel_RepeatOp : Kernel_Op<"repeat",
    [Kernel_InPhase, NoRegionArguments, NoTerminator, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Steps that run for as long as a flag is set; or, with `once`, if it is";
  let arguments = (ins Arg<Kernel_Flag, "", [MemRead]>:$flag, UnitAttr:$once);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "(`once` $once^)? $flag `:` type($flag) attr-dict-with-keyword $bodyRegion";
  let hasVerifier = 1;
}

def Kernel_JoinOp : Kernel_Op<"join", [Kernel_InPhase, NoRegionArguments, NoTerminator, SingleBlock]> {
  let summary = "Steps that share one CUDA launch of `blocks` blocks";
  let description = [{
    All the blocks run the first step, and the last of them to finish runs the others, so no block
    ever waits for another. Each step has one of the `shapes` here, and keeps its own for when it is
    launched alone.
  }];
  let arguments = (ins StrAttr:$name, ConfinedAttr<I32Attr, [IntPositive]>:$blocks, I32Attr:$threads,
                       TypedArrayAttrBase<Kernel_BlockShape, "shapes">:$shapes);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    $name `blocks` $blocks `threads` $threads $shapes attr-dict-with-keyword $bodyRegion
  }];
  let hasRegionVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Inside a kernel
//===------------------------------------------------------------------------------------------===//

def Kernel_BlockOp : Kernel_Op<"block", [HasParent<"RowsOp">, NoTerminator, SingleBlock]> {
  let summary = "The work of `count` rows, from the one that its argument names";
  let description = [{
    A schedule may replace a kernel's body by one of these for a full step, and one for the rows
    that are left at the end, if there are any.
  }];
  let arguments = (ins I32Attr:$count);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "$count attr-dict-with-keyword $bodyRegion";
  let hasRegionVerifier = 1;
}

def Kernel_SweepOp : Kernel_Op<"sweep", [RecursiveMemoryEffects]> {
  let summary = "Runs its body for each index below `extent`, and reduces what it yields";
  let description = [{
    Unless it is `ordered`, no iteration reads what another writes, so they may run in any order or
    at once. A `dot` takes two of the yielded elements, and any other reduction one.

    If it is `spread`, the lanes of its row share its indices, and each takes so many in a step.
    Otherwise it may have a `tile`, and take so many indices at a time. If each lane of a loop round
    it has neighbouring elements, it loads and stores them in one piece. If not, the indices are
    worked on side by side, so that their products and polynomials do not wait for each other.

    On CUDA, a product may have its first or second operand `staged`. All the rows of a block have
    the same, so they compute it together, a few indices at a time, into shared memory.
  }];
  let arguments = (ins ConfinedAttr<I32Attr, [IntPositive]>:$extent,
                       TypedArrayAttrBase<Evo_Reduction, "reductions">:$reductions,
                       UnitAttr:$ordered, Kernel_Count<"0">:$spread, Kernel_Count<"0">:$tile,
                       Kernel_Count<"0">:$staged);
  let results = (outs Variadic<AnyTypeOf<[F32, F64, I32, I64]>>:$results);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = [{
    (`ordered` $ordered^)? $extent `` custom<Reductions>($reductions) (`->` type($results)^)?
    (`spread` $spread^)? (`tile` $tile^)? (`staged` $staged^)? attr-dict-with-keyword $bodyRegion
  }];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::Block *getBody() { return &getBodyRegion().front(); }
    ::evoc::evo::Reduction getReduction(unsigned result);
    ::mlir::OperandRange getYielded(unsigned result);
    bool hasProduct();
    /// Whether it may be spread, if no loop round it is.
    bool maySpread() { return !getOrdered() && !hasProduct(); }
  }];
}

def Kernel_YieldOp : Kernel_Op<"yield", [Pure, Terminator, HasParent<"SweepOp">]> {
  let summary = "Gives one element to each of a sweep's reductions";
  let arguments = (ins Variadic<Kernel_Element>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Kernel_WhileOp : Kernel_Op<"while",
    [NoRegionArguments, NoTerminator, SingleBlock, RecursiveMemoryEffects]> {
  let summary = "Runs its body for as long as a local flag is set; or, with `once`, if it is";
  let description = [{ `most_trips` is a bound on its passes, or 0 if none is known. }];
  let arguments = (ins Arg<Kernel_Flag, "", [MemRead]>:$flag, UnitAttr:$once,
                       Kernel_Count<"0">:$most_trips);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let assemblyFormat = "(`once` $once^)? $flag `:` type($flag) attr-dict-with-keyword $bodyRegion";
  let hasVerifier = 1;
}

def Kernel_LocalOp : Kernel_Op<"local"> {
  let summary = "Memory that belongs to one pass through its block, and lies outside the arena";
  let results = (outs Res<Kernel_Buffer, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let extraClassDeclaration = [{
    /// Whether the lanes of its row share it, under the present schedule.
    bool isShared();
  }];
}

class Kernel_ElementOf<string element>
    : TypesMatchWith<"the element has the buffer's type", "buffer", element,
                     "::llvm::cast<::mlir::MemRefType>($_self).getElementType()">;

def Kernel_LoadOp : Kernel_Op<"load", [Kernel_ElementOf<"result">]> {
  let summary = "Reads an element";
  let description = [{
    Where the guard is false the index may be anything: no memory is touched, and the result is some
    element of the type.
    `own_row` promises that the element belongs to the kernel's current row.
  }];
  let arguments = (ins Arg<Kernel_Buffer, "", [MemRead]>:$buffer, Kernel_Index:$index,
                       Optional<I1>:$guard, UnitAttr:$own_row);
  let results = (outs Kernel_Element:$result);
  let assemblyFormat = [{
    $buffer `[` $index `:` type($index) `]` (`if` $guard^)? (`own_row` $own_row^)? attr-dict
    `:` type($buffer)
  }];
}

def Kernel_PrefetchOp : Kernel_Op<"prefetch"> {
  let summary = "A hint that the `count` elements from the index on will soon be loaded";
  let description = [{ They need not lie within the buffer. }];
  let arguments = (ins Kernel_Buffer:$buffer, Kernel_Index:$index, I32Attr:$count);
  let assemblyFormat = [{
    $buffer `[` $index `:` type($index) `]` $count attr-dict `:` type($buffer)
  }];
}

def Kernel_StoreOp : Kernel_Op<"store", [Kernel_ElementOf<"value">]> {
  let summary = "Writes an element of the current row";
  let arguments = (ins Kernel_Element:$value, Arg<Kernel_Buffer, "", [MemWrite]>:$buffer,
                       Kernel_Index:$index);
  let assemblyFormat = [{
    $value `,` $buffer `[` $index `:` type($index) `]` attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Kernel_SortOp : Kernel_Op<"sort"> {
  let summary = "evo.sort in place, of the current row's `count` elements from the index on";
  let description = [{
    A schedule keeps it only where the lanes of a CPU's vector can share it. Anywhere else it becomes
    sweeps.
  }];
  let arguments = (ins Arg<Kernel_Buffer, "", [MemRead, MemWrite]>:$buffer, Kernel_Index:$index,
                       I32Attr:$count, I32Attr:$wanted);
  let assemblyFormat = [{
    $buffer `[` $index `:` type($index) `]` $count `wanted` $wanted attr-dict `:` type($buffer)
  }];
  let hasVerifier = 1;
}

def Kernel_ApplyOp : Kernel_Op<"apply", [Pure]> {
  let summary = "evo.apply on single elements";
  let arguments = (ins Evo_Fn:$fn, Variadic<Kernel_Element>:$inputs);
  let results = (outs Kernel_Element:$result);
  let assemblyFormat = "$fn $inputs attr-dict `:` functional-type($inputs, $result)";
  let hasVerifier = 1;
}

def Kernel_DrawOp : Kernel_Op<"draw", [Pure]> {
  let summary = "One element of an evo.random";
  let arguments = (ins Evo_Distribution:$distribution, I64:$key, I32:$generation, I32:$row,
                       I32:$column, I32Attr:$site);
  let results = (outs Kernel_Element:$result);
  let assemblyFormat = [{
    $distribution $key `,` $generation `site` $site `[` $row `,` $column `]` attr-dict
    `:` type($result)
  }];
  let hasVerifier = 1;
}

def Kernel_SeedOp : Kernel_Op<"seed", [Pure]> {
  let summary = "The run's seed";
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_GenerationOp : Kernel_Op<"generation", [Pure]> {
  let summary = "The number of the generation that runs this kernel";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def Kernel_CheckOp : Kernel_Op<"check"> {
  let summary = "One element of an evo.check";
  let arguments = (ins I1:$condition, I32Attr:$number);
  let assemblyFormat = "$number `if` $condition attr-dict";
}

#endif
