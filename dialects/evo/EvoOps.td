// The evo dialect: what a program computes, as a graph of whole tensors.
#ifndef EVO_OPS
#define EVO_OPS

include "dialects/evo/EvoEnums.td"
include "dialects/evo/EvoInterfaces.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/LoopLikeInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Evo_Dialect : Dialect {
  let name = "evo";
  let cppNamespace = "::evoc::evo";
  let summary = "The evolution graph";
  let description = [{
    Tensors are values of static shape, and a scalar has rank 0. No op traps: whatever can go wrong
    at run time is tested by an `evo.check` of its own, so removing dead code removes no error.

    Left out on purpose: broadcasting inside ops (a view says it once), and anything that Evo can
    express with the rest, since each primitive costs an interpreter case and a lowering. Such a
    function is an `evo.composite` if a pass may want to know it.
  }];
  let hasConstantMaterializer = 1;
}

class Evo_Op<string mnemonic, list<Trait> traits = []> : Op<Evo_Dialect, mnemonic, traits>;

def Evo_Tensor : StaticShapeTensorOf<[F32, F64, I32, I64, I1, F16, BF16]>;
def Evo_Numbers : StaticShapeTensorOf<[F32, F64, I32, I64]>;
def Evo_Ints : StaticShapeTensorOf<[I32]>;
def Evo_Int : 0DTensorOf<[I32]>,
    BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getI32Type())">;
def Evo_Bool : 0DTensorOf<[I1]>,
    BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getI1Type())">;

// What a run shows: its tracks, its faults and its calls of the user's code.
defvar Evo_Shows = MemoryEffects<[MemWrite]>;

//===------------------------------------------------------------------------------------------===//
// Structure
//===------------------------------------------------------------------------------------------===//

def Evo_ProgramOp : Evo_Op<"program", [IsolatedFromAbove, NoRegionArguments]> {
  let summary = "Initialisation, ending in the generation loop";
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
  let hasVerifier = 1;
  let extraClassDeclaration = [{ LoopOp getLoop(); }];
}

def Evo_LoopOp : Evo_Op<"loop", [Terminator, HasParent<"ProgramOp">]> {
  let summary = "The generation loop and its states";
  let description = [{
    `generation` takes the states and yields the next ones. `observe` takes the states after
    initialisation and after each generation, and holds the tracks and stop conditions.
  }];
  let arguments = (ins Variadic<Evo_Tensor>:$initial, StrArrayAttr:$names);
  let regions = (region SizedRegion<1>:$generation, MaxSizedRegion<1>:$observe);
  let assemblyFormat = [{
    $names (`(` $initial^ `:` type($initial) `)`)? attr-dict-with-keyword
    `generation` $generation (`observe` $observe^)?
  }];
  let hasRegionVerifier = 1;
}

def Evo_YieldOp : Evo_Op<"yield", [Pure, Terminator]> {
  let summary = "Ends a region with its results";
  let arguments = (ins Variadic<Evo_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

class Evo_CarryingOp<string mnemonic> : Evo_Op<mnemonic, [RecursiveMemoryEffects,
    DeclareOpInterfaceMethods<LoopLikeOpInterface,
        ["getInitsMutable", "getRegionIterArgs", "getYieldedValuesMutable", "getLoopResults"]>]> {
  // The carried values are the last operands and the body's last arguments. The body yields the
  // next ones, and the results are the last of them.
  let results = (outs Variadic<Evo_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let hasRegionVerifier = 1;
  defvar carried = "`(` $initial `)` attr-dict `:` functional-type($initial, $results) $body";
  string control = "";
  let assemblyFormat = control # carried;
  let extraClassDefinition = [{
    ::llvm::SmallVector<::mlir::Region *> $cppClass::getLoopRegions() { return {&getBody()}; }
    ::llvm::MutableArrayRef<::mlir::OpOperand> $cppClass::getInitsMutable() {
      return getInitialMutable();
    }
    ::mlir::Block::BlockArgListType $cppClass::getRegionIterArgs() {
      return getBody().getArguments().take_back(getInitial().size());
    }
    std::optional<::llvm::MutableArrayRef<::mlir::OpOperand>> $cppClass::getYieldedValuesMutable() {
      return getBody().front().back().getOpOperands();
    }
    std::optional<::mlir::ResultRange> $cppClass::getLoopResults() { return getResults(); }
  }];
}

def Evo_ForOp : Evo_CarryingOp<"for"> {
  let summary = "Runs its body for each int from `first` up to `end`, which is left out";
  let description = [{ The body takes that int, and then the carried values. }];
  let arguments = (ins Evo_Int:$first, Evo_Int:$end, Variadic<Evo_Tensor>:$initial);
  let control = "$first `to` $end ";
}

def Evo_WhileOp : Evo_CarryingOp<"while"> {
  let summary = "Runs its body for as long as the first carried value is true";
  let description = [{ `most_trips` is a bound on its passes, or 0 if none is known. }];
  let arguments = (ins Variadic<Evo_Tensor>:$initial,
                       DefaultValuedOptionalAttr<I32Attr, "0">:$most_trips);
}

def Evo_IfOp : Evo_CarryingOp<"if"> {
  let summary = "Runs its body once if the condition holds, and otherwise gives its operands";
  let description = [{
    It carries values as a loop does, so that a branch can update a tensor in place. An `else` is a
    second one.
  }];
  let arguments = (ins Evo_Bool:$condition, Variadic<Evo_Tensor>:$initial);
  let control = "$condition ";
}

def Evo_MapOp : Evo_Op<"map", [RecursiveMemoryEffects]> {
  let summary = "Runs its body for each of `rows` rows, and stacks what it yields";
  let description = [{
    The body takes the row's number and then that row of each input. It cannot see the other rows'
    work. What all rows share is used from the enclosing region.
  }];
  let arguments = (ins I64Attr:$rows, Variadic<Evo_Tensor>:$inputs);
  let results = (outs Variadic<Evo_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $rows `(` $inputs `)` attr-dict `:` functional-type($inputs, $results) $body
  }];
  let hasRegionVerifier = 1;
}

def Evo_TrackOp : Evo_Op<"track", [Evo_Shows]> {
  let summary = "Logs a value for this generation";
  let arguments = (ins Evo_Tensor:$value, StrAttr:$name, I32Attr:$number);
  let assemblyFormat = "$number $name $value attr-dict `:` type($value)";
}

def Evo_CheckOp : Evo_Op<"check", [Evo_Shows]> {
  let summary = "Ends the run after this generation if any element is true";
  let description = [{ Of several that hold, the lowest number is reported. }];
  let arguments = (ins StaticShapeTensorOf<[I1]>:$condition, StrAttr:$message, I32Attr:$number);
  let assemblyFormat = "$number $message `if` $condition attr-dict `:` type($condition)";
}

//===------------------------------------------------------------------------------------------===//
// Named regions
//===------------------------------------------------------------------------------------------===//

class Evo_NamedOp<string mnemonic, list<Trait> traits = []>
    : Evo_Op<mnemonic, traits # [RecursiveMemoryEffects]> {
  let arguments = (ins StrAttr:$name, Variadic<Evo_Tensor>:$inputs);
  // Several stand for the fields of a record.
  let results = (outs Variadic<Evo_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $name `(` $inputs `)` attr-dict `:` functional-type($inputs, $results) $body
  }];
  let hasRegionVerifier = 1;
}

def Evo_CompositeOp : Evo_NamedOp<"composite"> {
  let summary = "A function of the core library, whose body defines its bits";
  let description = [{
    A pass may know it by its name, and put anything with the same bits in its place.
    `expand-composites` inlines the rest. No check in the body can hold. The names are:

    - `cholesky`: the upper factor of one matrix, from its upper triangle.
    - `solve`: x of one matrix and its right-hand sides in columns.
    - `eigh`: the values and the vectors of one matrix.
    - `order`: the stable order of a vector of integer keys, or its start, inside a map.
  }];
}

class Evo_RoleOp<string mnemonic> : Evo_NamedOp<mnemonic, [Evo_Role]>;

def Evo_MutateOp : Evo_RoleOp<"mutate"> {
  let summary = "A mutation: the results have the types of the first inputs";
}

def Evo_CrossoverOp : Evo_RoleOp<"crossover"> {
  let summary = "A crossover: the results have the genomes of the first inputs, in any number";
}

def Evo_SelectOp : Evo_RoleOp<"select"> {
  let summary = "A selection: the result is row indices";
}

def Evo_EvaluateOp : Evo_RoleOp<"evaluate"> {
  let summary = "An objective: an evo.map over one population";
}

//===------------------------------------------------------------------------------------------===//
// Sources
//===------------------------------------------------------------------------------------------===//

def Evo_ConstantOp : Evo_Op<"constant", [Pure, ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "A tensor known at compile time";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}

def Evo_EmptyOp : Evo_Op<"empty", [Pure]> {
  let summary = "A tensor whose elements may be anything, for a loop or a scatter to start from";
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Evo_ParamOp : Evo_Op<"param", [HasParent<"ProgramOp">]> {
  let summary = "A param or an input: a value that is set when the run starts";
  let description = [{ Not pure: one that nothing uses can still be set, and so must stay. }];
  let arguments = (ins StrAttr:$name, I32Attr:$number);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "$number $name attr-dict `:` type($result)";
}

def Evo_SeedOp : Evo_Op<"seed", [Pure]> {
  let summary = "The run's seed, which is the outermost random key";
  let results = (outs 0DTensorOf<[I64]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Evo_GenerationOp : Evo_Op<"generation", [MemoryEffects<[MemRead]>]> {
  let summary = "The generation number, 0 while initialising";
  let description = [{ Not pure: one outside the loop must not stand in for one inside it. }];
  let results = (outs Evo_Int:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def Evo_IotaOp : Evo_Op<"iota", [Pure]> {
  let summary = "Each element's own index along an axis";
  let arguments = (ins I64Attr:$axis);
  let results = (outs Evo_Ints:$result);
  let assemblyFormat = "`axis` $axis attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Evo_RandomOp : Evo_Op<"random", [Pure]> {
  let summary = "A draw: a pure function of key, generation, site and position";
  let description = [{
    The key's shape is a prefix of the result's. Positions are counted within the remaining axes,
    so each key makes a draw of its own.
  }];
  let arguments = (ins Evo_Distribution:$distribution, StaticShapeTensorOf<[I64]>:$key,
                       Evo_Int:$generation, I32Attr:$site);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = [{
    $distribution $key `,` $generation `site` $site attr-dict `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Computation
//===------------------------------------------------------------------------------------------===//

def Evo_ApplyOp : Evo_Op<"apply", [Pure]> {
  let summary = "A function of single elements, applied at each position";
  let description = [{ Each input has the result's shape, or is a scalar. }];
  let arguments = (ins Evo_Fn:$fn, Variadic<Evo_Tensor>:$inputs);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "$fn $inputs attr-dict `:` functional-type($inputs, $result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Evo_ReduceOp : Evo_Op<"reduce", [Pure]> {
  let summary = "Combines the elements along one axis";
  let description = [{
    Sums and products of floats have the fixed order of docs/numerics.md. `min` and `max` give NaN
    only if every element is NaN, and take -0 as less than +0.
  }];
  let arguments = (ins Evo_Reduction:$kind, Evo_Numbers:$source, I64Attr:$axis);
  let results = (outs Evo_Numbers:$result);
  let assemblyFormat = "$kind $source `axis` $axis attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Evo_ScanOp : Evo_Op<"scan", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "The running sums along the last axis of two or more";
  let description = [{ Floats are summed in the fixed order of docs/numerics.md. }];
  let arguments = (ins Evo_Numbers:$source);
  let results = (outs Evo_Numbers:$result);
  let assemblyFormat = "$source attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Evo_DotOp : Evo_Op<"dot", [Pure]> {
  let summary = "The matrix product of [..., m, k] and [..., k, n]";
  let description = [{
    The leading axes of each operand are the last of the result's leading axes. Floats are summed
    in the fixed order of docs/numerics.md.
  }];
  let arguments = (ins Evo_Numbers:$left, Evo_Numbers:$right);
  let results = (outs Evo_Numbers:$result);
  let assemblyFormat = "$left `,` $right attr-dict `:` functional-type(operands, $result)";
  let hasVerifier = 1;
}

def Evo_SortOp : Evo_Op<"sort", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "The elements of a vector in ascending order, as the work of one row";
  let description = [{
    None may be NaN or -0, so equal elements have equal bits. Past the first `wanted` places, the
    result may hold anything.
  }];
  let arguments = (ins Evo_Numbers:$source, I32Attr:$wanted);
  let results = (outs Evo_Numbers:$result);
  let assemblyFormat = "$source `wanted` $wanted attr-dict `:` type($result)";
  let hasVerifier = 1;
}

class Evo_LibraryOp<string mnemonic>
    : Evo_Op<mnemonic, [Pure, Evo_OwnStep, DeclareOpInterfaceMethods<Evo_LibraryKernel>]>;

def Evo_TopKOp : Evo_LibraryOp<"topk"> {
  let summary = "Indices of the k best scores, best first";
  let description = [{
    k is the result's length. Ties go to the lower index, -0 ties with +0, and NaN comes last.
    Of i64 it takes only the smallest.
  }];
  let arguments = (ins StaticShapeTensorOf<[F32, I32, I64]>:$scores, UnitAttr:$largest);
  let results = (outs Evo_Ints:$result);
  let assemblyFormat = [{
    (`largest` $largest^)? $scores attr-dict `:` type($scores) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Evo_FrontsOp : Evo_LibraryOp<"fronts"> {
  let summary = "The number of each point's non-dominated front, from 0";
  let description = [{
    `keys` has a row for each objective and a column for each point. A point dominates another if
    none of its keys is greater and one is less. Once the fronts so far hold `enough` points, all
    other points get the next number.

    `order` must sort the points lexicographically, and so comes from an evo.topk.
  }];
  let arguments = (ins Evo_Ints:$keys, Evo_Ints:$order, I32Attr:$enough);
  let results = (outs Evo_Ints:$result);
  let assemblyFormat = [{
    $keys `,` $order `enough` $enough attr-dict `:` functional-type(operands, results)
  }];
  let hasVerifier = 1;
}

def Evo_ExternOp : Evo_Op<"extern", [Evo_Shows, Evo_OwnStep]> {
  let summary = "Calls the user's own code for each of `rows` rows";
  let description = [{
    The source and the result each hold that many rows end to end, in any shape. Not pure: a call
    is never dropped, repeated or moved past another.

    `active` is a bool for each row, and the rows that it leaves out give NaN. Or it is one int, the
    number of rows to take from the top, and the others give anything.

    If it `exchanges`, it calls nothing and gives its source, of which each rank need only have
    computed its own share of the rows.

    Only the front end leaves one inside a map, from where `lift-externs` takes it.
  }];
  let arguments = (ins StrAttr:$name, I32Attr:$number, I32Attr:$rows, Evo_Tensor:$source,
                       Optional<StaticShapeTensorOf<[I1, I32]>>:$active, UnitAttr:$exchanges);
  let results = (outs StaticShapeTensorOf<[F32, F64]>:$result);
  let assemblyFormat = [{
    $number $name `rows` $rows $source (`if` $active^)? attr-dict
    `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Rearrangement
//===------------------------------------------------------------------------------------------===//

def Evo_ViewOp : Evo_Op<"view", [Pure, Evo_Rearranges]> {
  let summary = "A slice, transpose or broadcast";
  let description = [{
    The result at index `i` is the source at `offsets[a] + strides[a] * i[axes[a]]` along each of
    its axes `a`, or at `offsets[a]` where `axes[a]` is -1.
  }];
  let arguments = (ins Evo_Tensor:$source, DenseI64ArrayAttr:$axes, DenseI64ArrayAttr:$offsets,
                       DenseI64ArrayAttr:$strides);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = [{
    $source `axes` $axes `offsets` $offsets `strides` $strides attr-dict
    `:` type($source) `->` type($result)
  }];
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Evo_ReshapeOp : Evo_Op<"reshape", [Pure, Evo_Rearranges]> {
  let summary = "The same elements in row-major order, in another shape";
  let arguments = (ins Evo_Tensor:$source);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
  let hasVerifier = 1;
}

def Evo_ConcatOp : Evo_Op<"concat", [Pure, Evo_Rearranges]> {
  let summary = "Tensors end to end along an axis";
  let arguments = (ins Variadic<Evo_Tensor>:$pieces, I64Attr:$axis);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "$pieces `axis` $axis attr-dict `:` functional-type($pieces, $result)";
  let hasVerifier = 1;
}

def Evo_GatherOp : Evo_Op<"gather", [Pure]> {
  let summary = "Indexes the leading axes with tensors";
  let description = [{
    The indices share one shape, which replaces those axes. They must be in range: the front end
    clamps them, and checks the unclamped ones.
  }];
  let arguments = (ins Evo_Tensor:$source, Variadic<Evo_Ints>:$indices);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = "$source `[` $indices `]` attr-dict `:` functional-type(operands, $result)";
  let hasVerifier = 1;
}

def Evo_ScatterOp : Evo_Op<"scatter", [Pure, AllTypesMatch<["base", "result"]>]> {
  let summary = "The base, with the elements that a gather would read updated";
  let description = [{
    Updates are made in row-major order of the indices, so the last `set` of a place stands. The
    mask is a scalar or has the shape of the indices, which must be in range even where it is false.

    If it is `unique`, no two indices name the same place, masked or not, so any order will do.
  }];
  let arguments = (ins Evo_Update:$kind, Evo_Tensor:$base, Evo_Tensor:$updates,
                       StaticShapeTensorOf<[I1]>:$mask, Variadic<Evo_Ints>:$indices,
                       UnitAttr:$unique);
  let results = (outs Evo_Tensor:$result);
  let assemblyFormat = [{
    $kind (`unique` $unique^)? $base `[` $indices `]` `,` $updates `if` $mask attr-dict
    `:` functional-type(operands, $result)
  }];
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    /// Whether the mask is the constant scalar true.
    bool isUnmasked();
  }];
}

def Evo_MaterializeOp : Evo_Op<"materialize", [Pure, AllTypesMatch<["source", "result"]>]> {
  let summary = "The same tensor, which fusion must store";
  let description = [{
    `live` has a bool for each row. Where it is false, that row of the result may be anything.
  }];
  let arguments = (ins Evo_Tensor:$source, Optional<StaticShapeTensorOf<[I1]>>:$live);
  let results = (outs Evo_Tensor:$result);
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::mlir::Value":$source), [{
    build($_builder, $_state, type, source, ::mlir::Value());
  }]>];
  let assemblyFormat = "$source (`live` $live^ `:` type($live))? attr-dict `:` type($result)";
  let hasVerifier = 1;
}

#endif
