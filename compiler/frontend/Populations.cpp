#include "compiler/frontend/Populations.h"

#include "compiler/frontend/Evaluate.h"
#include "compiler/frontend/Records.h"

using namespace mlir;

namespace evoc::frontend {

static Shape axesBefore(Value tensor, size_t genomeRank) {
  return Shape(shapeOf(tensor).drop_back(std::min(genomeRank, shapeOf(tensor).size())));
}

/// By the first shape that the annotation gives, if it gives any.
static std::optional<Shape> annotatedAxes(Context &context, const Annotation &annotation,
                                          Object &value) {
  if (annotation.shape) {
    value.content = toTensor(context, value);
    return axesBefore(*value.as<Value>(), annotation.shape->size());
  }
  for (const Annotation &field : annotation.fields)
    if (auto axes =
            annotatedAxes(context, field, annotatedField(context, value, field, "an individual")))
      return axes;
  return std::nullopt;
}

/// The first call takes a record by its first axis. A later one may take one such individual; any
/// other rank could mean that the first was misread.
static Shape guessedAxes(Context &context, const FunctionDef &objective, const Object &record) {
  const auto fields = namedTensorsOf(record, "");
  std::string names;
  for (const auto &[name, tensor] : fields)
    names += name;
  const Value first = fields.front().second;
  const int64_t genomeRank =
      context.genomeRanks.try_emplace({&objective, names}, rankOf(first) - 1).first->second;
  if (const int64_t axes = rankOf(first) - genomeRank; genomeRank < 0 || axes < 0 || axes > 1)
    context.fail(record.span,
                 fmt::format("it is unclear what one individual of '{}' is", objective.name.text()),
                 fmt::format("give the shape of a field of one, as in {}({}: {{{}: [d]}})",
                             objective.name.text(), objective.parameters.front().name.text(),
                             record.as<Record>()->fields.front().name));
  return axesBefore(first, genomeRank);
}

Shape findPopulationShape(Context &context, const FunctionDef &objective, Object &argument) {
  const Parameter &individual = objective.parameters.front();
  std::optional<Shape> axes = individual.annotation
                                  ? annotatedAxes(context, *individual.annotation, argument)
                                  : std::nullopt;
  const bool isRecord =
      argument.as<Record>() && !tensorsOf(argument).empty() && !objective.isExtern;
  if (!axes && !isRecord)
    context.fail(individual.name,
                 "an objective's first parameter must give the shape of one individual",
                 fmt::format("write {}: [d]", individual.name.text()));
  if (!axes)
    axes = guessedAxes(context, objective, argument);
  for (const auto &[name, tensor] : namedTensorsOf(argument, ""))
    if (shapeOf(tensor).take_front(axes->size()) != ArrayRef(*axes))
      context.fail(
          argument.span,
          fmt::format("each field of this population must begin with the axes {}, but '{}' is {}",
                      formatShape(*axes), name.substr(1), describe(context, {tensor})),
          fmt::format("if it is one individual, give a field's shape, as in {}: {{field: [d]}}",
                      individual.name.text()));
  return *axes;
}

} // namespace evoc::frontend
