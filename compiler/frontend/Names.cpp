// Finds what a name stands for: in a scope, a module, a record or a tensor.
#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Library.h"
#include "compiler/frontend/Records.h"
#include "compiler/frontend/Untyped.h"

using namespace mlir;

namespace evoc::frontend {

/// For a name that Python or NumPy has.
static std::string hintForHabit(std::string_view name) {
  static const std::map<std::string_view, std::string_view> spellings = {
      {"None", "none"},
      {"True", "true"},
      {"False", "false"},
      {"len", "x.shape[0]"},
      {"clip", "clamp"},
      {"concatenate", "concat"},
      {"range", "0..n"},
      {"float", "real"},
      {"float32", "f32"},
      {"float64", "f64"},
      {"int64", "i64"},
      {"dot", "a @ b"},
      {"matmul", "a @ b"},
      {"pow", "x ** y"},
      {"power", "x ** y"},
      {"arctan2", "atan2"},
      {"full", "fill"},
      {"newaxis", "none"},
      {"rand", "uniform"},
      {"randn", "normal"},
      {"vmap", "map"},
      {"lambda", "fn(x) = ..."},
      {"take_along_axis", "take_along"}};
  if (llvm::is_contained({"np", "numpy", "jnp", "torch", "math", "random"}, name))
    return "the built-ins need no prefix: write sum(x), uniform([n, d])";
  if (llvm::is_contained(libraryModuleNames(), name))
    return fmt::format("write 'import {}' first", name);
  auto found = spellings.find(name);
  return found == spellings.end() ? "" : fmt::format("write {}", found->second);
}

/// A name of the library's that starts with an underscore is its own module's business. The files
/// of core/ and the built-ins in C++ are one module.
static bool isHidden(std::string_view name, const Variable &variable, Span use) {
  const Span declared = variable.declared;
  if (!name.starts_with('_'))
    return false;
  if (!declared.file || declared.isInCore())
    return !use.isInCore();
  return declared.is(SourceFile::Kind::Library) && declared.file != use.file;
}

static Object reachAll(Context &context, Span name, Object object) {
  if (auto *tensor = std::get_if<Value>(&object.content))
    *tensor = context.reach(name, *tensor);
  if (auto *list = std::get_if<List>(&object.content))
    for (Object &item : list->items)
      item = reachAll(context, name, std::move(item));
  if (auto *record = std::get_if<Record>(&object.content))
    for (Field &field : record->fields)
      if (!field.isStatic)
        field.value = reachAll(context, name, std::move(field.value));
  return object;
}

/// Searches from `scope` outwards, up to and not including `end`.
static Object lookUp(Context &context, Scope &scope, const Scope *end, Span name,
                     std::string_view problem) {
  for (Scope *each = &scope; each != end; each = each->parent) {
    auto found = each->variables.find(name.text());
    if (found == each->variables.end() || isHidden(name.text(), found->second, name))
      continue;
    if (found->second.isBroken)
      throw Diagnostic{name};
    found->second.wasRead = true;
    if (!each->parent && name.text() == "evaluations")
      return {fixType(context, context.evaluations(name))};
    return reachAll(context, name, found->second.value);
  }
  std::vector<std::string> known;
  for (Scope *each = &scope; each != end; each = each->parent)
    for (const auto &[other, variable] : each->variables)
      if (!isHidden(other, variable, name))
        known.emplace_back(other);
  std::string hint = end ? "" : hintForHabit(name.text());
  context.fail(name, fmt::format("'{}' {}", name.text(), problem),
               hint.empty() ? suggestName(name.text(), known) : hint);
}

Object lookUp(Context &context, Scope &scope, Span name) {
  return lookUp(context, scope, nullptr, name, "is not defined");
}

Object member(Context &context, Object owner, Span name) {
  if (const auto *module = owner.as<Module>()) {
    const bool isCore = module->scope == context.core;
    if (auto found = module->scope->variables.find(name.text());
        !isCore && found != module->scope->variables.end() &&
        isHidden(name.text(), found->second, name)) {
      const StringRef home = StringRef(found->second.declared.file->path()).split('.').first;
      context.fail(name, fmt::format("'{}' is private to the module '{}'", name.text(), home.str()),
                   fmt::format("copy it from `evoc list --source {}`", home.str()));
    }
    return lookUp(context, *module->scope, isCore ? nullptr : context.core, name,
                  fmt::format("is not in the module '{}'", owner.span.text()));
  }
  if (auto *record = std::get_if<Record>(&owner.content))
    return reachAll(context, name, fieldOf(context, *record, name).value);
  Value tensor = toTensor(context, owner);
  ArrayRef<int64_t> shape = shapeOf(tensor);
  evo::GraphBuilder graph = context.at(name);
  if (name.text() == "size")
    return {graph.number(context.builder.getIntegerType(elementCount(shape) > INT32_MAX ? 64 : 32),
                         elementCount(shape))};
  if (name.text() == "ndim")
    return {graph.intConstant(shape.size())};
  if (name.text() == "type")
    return {TypeName{elementTypeOf(tensor)}};
  if (name.text() != "shape")
    context.fail(name, fmt::format("a tensor has no '{}'", name.text()),
                 name.text() == "T"
                     ? "write transpose(x)"
                     : "it has shape, size, ndim and type; the rest are functions, as in sum(x)");
  List sizes;
  for (int64_t extent : shape)
    sizes.items.push_back({graph.intConstant(extent), name});
  return {sizes};
}

} // namespace evoc::frontend
