#include "runtime/externs/Bindings.h"

#include "runtime/externs/Commands.h"
#include "runtime/externs/Function.h"

#include <algorithm>
#include <cmath>

namespace evoc {

static bool takePrefix(std::string_view &text, std::string_view prefix) {
  const bool hasIt = text.starts_with(prefix);
  text.remove_prefix(hasIt ? prefix.size() : 0);
  return hasIt;
}

BoundExterns::BoundExterns(const std::vector<ExternInfo> &infos) {
  for (const ExternInfo &info : infos)
    externs.push_back({info, {info.name}});
}

Expected<uint32_t> BoundExterns::find(std::string_view name) const {
  std::string names;
  for (uint32_t number = 0; number < externs.size(); ++number) {
    if (externs[number].info.name == name)
      return number;
    names += (names.empty() ? "" : ", ") + externs[number].info.name;
  }
  return badInput("the program calls no extern objective '{}'; it calls {}", name,
                  names.empty() ? "none" : names);
}

void BoundExterns::bind(uint32_t number, std::unique_ptr<ExternHandler> handler) {
  externs[number].handler = std::move(handler);
}

Expected<void> BoundExterns::bind(uint32_t number, std::string_view code, std::string_view target,
                                  const ExternOptions &options) {
  auto &[info, tally, handler] = externs[number];
  const bool isPooled = takePrefix(code, "cmd:");
  if (isPooled || takePrefix(code, "each:")) {
    if (code.find_first_not_of(" \t\n") == std::string_view::npos)
      return badInput("the command is missing");
    handler = createCommandPool(info, tally, {std::string(code), isPooled}, options);
    return {};
  }
  const bool isOnDevice = takePrefix(code, "cuda:");
  const size_t colon = code.rfind(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == code.size())
    return badInput("expected LIBRARY:SYMBOL, cuda:LIBRARY:SYMBOL, cmd:COMMAND or each:COMMAND");
  if (isOnDevice && target != "cuda")
    return badInput("a function bound with cuda: takes a GPU's memory, and the target is {}",
                    target);
  Expected<evoc_objective *> function =
      loadFunction(std::string(code.substr(0, colon)), std::string(code.substr(colon + 1)));
  EVOC_TRY(function);
  handler = wrapFunction(info, {.function = *function,
                                .isOnDevice = isOnDevice,
                                .isExclusive = !options.allowsConcurrentCalls});
  return {};
}

ExternHandler::Delivery BoundExterns::deliveryOf(uint32_t number) const {
  return isBound(number) ? externs[number].handler->deliveryOf(number) : Delivery::Whole;
}

Expected<void> BoundExterns::evaluate(const ExternBatch &batch) {
  auto &[info, tally, handler] = externs[batch.number];
  for (int64_t position = 0, end = batch.rows * info.y.elementCount(); position < end; ++position)
    setScore(info, batch, position, NAN);
  EVOC_TRY(dispatch ? dispatch(handler.get(), batch) : handler->evaluate(batch));
  tally.rows += batch.rows;
  tally.failed += countFailedRows(info, batch);
  return {};
}

std::vector<ExternTally> BoundExterns::tallies() const {
  std::vector<ExternTally> all;
  for (const Bound &bound : externs)
    all.push_back(bound.tally);
  return all;
}

void BoundExterns::clearTallies() {
  for (Bound &bound : externs)
    bound.tally = {.name = bound.tally.name};
}

Expected<std::shared_ptr<ExternHandler>>
bindExterns(const ProgramInfo &program, std::string_view target, const ExternOptions &options) {
  auto all = std::make_shared<BoundExterns>(program.externs);
  for (std::string_view binding : options.bindings) {
    const size_t equals = binding.find('=');
    if (equals == std::string_view::npos || equals == 0)
      return badInput("--extern takes NAME=LIBRARY:SYMBOL or NAME=cmd:COMMAND, not '{}'", binding);
    const std::string_view name = binding.substr(0, equals);
    const Expected<void> bound = all->find(name).and_then([&](uint32_t number) {
      return all->bind(number, binding.substr(equals + 1), target, options);
    });
    if (!bound)
      return badInput("--extern {}: {}", name, bound.error().message);
  }
  for (uint32_t number = 0; number < program.externs.size(); ++number)
    if (!all->isBound(number))
      return badInput("the extern objective '{0}' is not bound; give --extern {0}=LIBRARY:SYMBOL "
                      "or --extern {0}=cmd:COMMAND",
                      program.externs[number].name);
  return program.externs.empty() ? nullptr : all;
}

} // namespace evoc
