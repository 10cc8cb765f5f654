#include "compiler/frontend/Inputs.h"

#include "compiler/frontend/Evaluate.h"
#include "runtime/inputs/Input.h"
#include "runtime/inputs/InputOverrides.h"
#include "runtime/plan/Settings.h"

#include <filesystem>

using namespace mlir;

namespace evoc::frontend {

namespace {

/// Where an input's data is.
struct Source {
  /// FILE[:KEY], from here; and as in ParamInfo.
  std::string path, given;
};

Source findSource(Context &context, const Stmt &stmt, const std::string &option) {
  const std::string &programPath = stmt.name.file->path();
  if (!option.empty())
    return {option, inputFromProgram(option, programPath)};
  // An editor has no command line, so there it is no error, though its type stays unknown.
  if (stmt.value.kind == Expr::Kind::Absent && context.sketches)
    throw Diagnostic{stmt.name};
  if (stmt.value.kind == Expr::Kind::Absent)
    context.fail(stmt.name, fmt::format("the input '{}' has no file", stmt.name.text()),
                 fmt::format("give --input {}=FILE", stmt.name.text()));
  std::string_view quoted = stmt.value.token.text();
  return {std::filesystem::path(programPath).parent_path() / quoted.substr(1, quoted.size() - 2)};
}

Value addInput(Context &context, Span span, const std::string &name, Tensor data,
               const Source &source) {
  checkShape(context, span, data.type.shape);
  context.countStep(span);
  std::vector<ParamInfo> &params = context.info.params;
  const Type element = toElementType(context, context.core->find(nameOf(data.type.element))->value);
  Value input =
      evo::ParamOp::create(context.builder, context.locate(span),
                           RankedTensorType::get(data.type.shape, element), name, params.size());
  params.push_back({name, std::move(data), /*isInput=*/true, source.given});
  return input;
}

Object readTensor(Context &context, Scope &scope, const Stmt &stmt, const Source &source,
                  int64_t expectedRows) {
  const std::string name(stmt.name.text());
  const Annotation &annotation = *stmt.annotation;
  Type element = annotation.type
                     ? toElementType(context, {lookUp(context, scope, *annotation.type).content,
                                               *annotation.type})
                     : context.real;
  InputRequest request{name, reference::toElementType(element), {}, expectedRows};
  for (const Expr &size : annotation.shape ? ArrayRef(*annotation.shape) : ArrayRef<Expr>()) {
    bool isNew = size.kind == Expr::Kind::Name && !scope.variables.contains(size.token.text());
    request.shape.push_back(
        isNew ? std::nullopt
              : std::optional(toConstantInt(context, evaluate(context, scope, size), "a size")));
  }
  Expected<Tensor> data = readInput(source.path, request);
  if (!data)
    context.fail(stmt.name, data.error().message);
  Annotation shapeOnly{annotation.span, std::nullopt,
                       annotation.shape.value_or(std::vector<Expr>())};
  return conform(context, scope, shapeOnly,
                 {addInput(context, stmt.name, name, std::move(*data), source), stmt.name},
                 fmt::format("'{}'", name), /*bindsSizes=*/true);
}

Object readRecord(Context &context, const Stmt &stmt, const Source &source) {
  const std::string name(stmt.name.text());
  auto fields = readRecordInput(source.path, name, reference::toElementType(context.real));
  if (!fields)
    context.fail(stmt.name, fields.error().message);
  Object whole{Record{}, stmt.name};
  for (InputField &field : *fields) {
    Object *place = &whole;
    for (StringRef part : llvm::split(context.keep(field.path), '.')) {
      std::vector<Field> &siblings = std::get<Record>(place->content).fields;
      auto found = std::ranges::find(siblings, std::string_view(part), &Field::name);
      place = found != siblings.end()
                  ? &found->value
                  : &siblings.emplace_back(Field{part, {Record{}, stmt.name}}).value;
    }
    place->content =
        addInput(context, stmt.name, name + '.' + field.path, std::move(field.value), source);
  }
  return whole;
}

} // namespace

void declareInput(Context &context, Scope &scope, const Stmt &stmt, const InputOverride &given) {
  const Source source = findSource(context, stmt, given.source);
  noteReadFile(context.info, source.path);
  if (!given.source.empty() && stmt.value.kind != Expr::Kind::Absent)
    noteReadFile(context.info, findSource(context, stmt, "").path);
  const bool isRecord = stmt.annotation->span.text() == "record";
  declare(context, scope, stmt,
          isRecord ? readRecord(context, stmt, source)
                   : readTensor(context, scope, stmt, source, given.expectedRows));
}

} // namespace evoc::frontend
