#include "runtime/embed/Session.h"

#include "runtime/inputs/Names.h"
#include "runtime/inputs/StoredArray.h"
#include "runtime/run/Executors.h"
#include "runtime/run/Pace.h"
#include "runtime/run/Request.h"
#include "runtime/support/Files.h"
#include "runtime/support/Hash.h"

#include <algorithm>
#include <cmath>
#include <fstream>

namespace evoc {

static inputs::StoredType storedTypeOf(ElementType type) {
  using Kind = inputs::StoredType::Kind;
  Kind kind = Kind::Float;
  if (type == ElementType::I32 || type == ElementType::I64)
    kind = Kind::Signed;
  else if (type == ElementType::Bool || type == ElementType::BF16)
    kind = type == ElementType::Bool ? Kind::Bool : Kind::BrainFloat;
  return {kind, static_cast<int>(sizeInBytes(type))};
}

template <class Info>
static Expected<size_t> findNamed(const std::vector<Info> &infos, std::string_view name,
                                  std::string_view kind) {
  std::vector<std::string> names;
  for (const Info &info : infos)
    names.push_back(info.name);
  if (names.empty())
    return badInput("the program has no {} at all", kind);
  return inputs::findName(names, name, kind);
}

/// A checkpoint is a zip archive whose first member has a name of its own.
static Expected<void> checkHoldsNothingElse(const std::string &path) {
  constexpr size_t firstNameOffset = 30;
  if (path.find('\0') != std::string::npos || isWrittenDirectly(path))
    return badInput("a checkpoint must be an ordinary file");
  std::string head(2 * firstNameOffset, '\0');
  std::ifstream file(path, std::ios::binary);
  if (file.read(head.data(), std::ssize(head)).gcount() > 0 &&
      !head.substr(firstNameOffset).starts_with("checkpoint.json"))
    return badInput("'{}' exists and is not a checkpoint, so it is left as it is", path);
  return {};
}

Expected<std::unique_ptr<Session>> Session::create(std::shared_ptr<const Plan> plan,
                                                   std::string_view target, int threads) {
  if (target != "auto" && target != "cpu" && target != "cuda")
    return badInput("the target must be auto, cpu or cuda, not '{}'", target);
  const RunOptions options{.target = std::string(target), .threads = threads};
  auto executor = chooseTarget(options, plan.get()).and_then([&](const std::string &chosen) {
    return createUnboundExecutor(std::move(plan), chosen, options);
  });
  EVOC_TRY(executor);
  return std::unique_ptr<Session>(new Session(std::move(*executor), threads));
}

Session::Session(std::unique_ptr<Executor> made, int threads)
    : executor(std::move(made)), threads(threads),
      bound(std::make_shared<BoundExterns>(program().externs)) {
  bound->dispatch = [this](ExternHandler *handler, const ExternBatch &batch) {
    if (handler)
      return bound->areAllBound() ? handler->evaluate(batch)
                                  : suspender.evaluateOnCallersStack(*handler, batch);
    hasAsked = true;
    // The host's own time does not count against the generation.
    stepper->unwatch();
    return suspender.ask(batch).and_then([this] { return watch(); });
  };
  if (!program().externs.empty())
    executor->externs = bound;
}

Session::~Session() { discardRun(); }

void Session::discardRun() {
  if (stepper)
    stepper->discard();
  suspender.cancel();
  stepper.reset();
}

Expected<void> Session::set(std::string_view name, ElementType type, std::string_view elements) {
  Expected<size_t> index = findNamed(program().params, name, "param");
  EVOC_TRY(index);
  const TensorType &wanted = program().params[*index].defaultValue.type;
  if (std::ssize(elements) != wanted.elementCount() * sizeInBytes(type))
    return badInput("'{}' is {}, and was given {} elements", name, wanted.toString(),
                    elements.size() / sizeInBytes(type));
  Expected<Tensor> value =
      inputs::convertArray({storedTypeOf(type), wanted.shape, false, elements},
                           {"", wanted.element, {wanted.shape.begin(), wanted.shape.end()}});
  if (!value)
    return badInput("'{}' is {}: {}", name, wanted.toString(), value.error().message);
  if (!program().params[*index].isInput && std::isnan(value->numberAt(0)))
    return badInput("the param '{}' cannot be NaN", name);
  next.values[program().params[*index].name] = std::move(*value);
  return {};
}

Expected<void> Session::reset(const RunOptions &options, Checkpoint *resumed) {
  Expected<RunRequest> made = makeRequest(program(), options, resumed);
  EVOC_TRY(made);
  discardRun();
  request = std::move(*made);
  request.resumed = nullptr;
  hasGeneration = false;
  stepper.emplace(*executor, request.seed, request.params, [this](const Record &record) {
    hasGeneration = true;
    if (onGeneration)
      onGeneration(record);
  });
  stepper->printTo(onPrint ? &printer.emplace(onPrint) : nullptr);
  if (explainsFaults)
    stepper->expectFaults();
  return {};
}

Session::Outcome Session::start(uint64_t seed) {
  next.seed = seed;
  EVOC_TRY(reset(next, nullptr));
  return perform([this] {
    return stepper->start().map(
        [&] { return stepper->hasStopped() ? StopReason::Stop : StopReason::Generations; });
  });
}

Session::Outcome Session::resume(const std::string &path) {
  Expected<Checkpoint> checkpoint = readCheckpoint(path);
  EVOC_TRY(checkpoint);
  RunOptions options{.values = next.values, .resumePath = path};
  settleParams(options, program(), &checkpoint->settings);
  EVOC_TRY(reset(options, &*checkpoint));
  return perform([&]() -> Expected<StopReason> {
    EVOC_TRY(stepper->resume(*checkpoint));
    hasGeneration = true;
    return stepper->hasStopped() ? StopReason::Stop : StopReason::Generations;
  });
}

Expected<void> Session::checkWhole() const {
  if (!stepper)
    return badInput("the run has not been started");
  if (question())
    return badInput("generation {} is half done: tell the scores of '{}' first",
                    question()->generation, program().externs[question()->number].name);
  if (!stepper->isWhole())
    return badInput("the run has failed, and its states are lost; start it again");
  return {};
}

Expected<StopReason> Session::runUntil(const Budget &budget, bool endsAfterQuestion) {
  Expected<Goal> goal = goalOf(budget, program());
  EVOC_TRY(goal);
  EVOC_TRY(checkAffordsStart(budget, stepper->last()));
  Pace pace(*stepper, budget, *goal, interrupted);
  stepper->limitSeconds(budget.seconds);
  for (hasAsked = false;;) {
    if (const std::optional<StopReason> reason = pace.reasonToStop())
      return *reason;
    if (endsAfterQuestion && hasAsked)
      return StopReason::Generations;
    if (endsAfterQuestion && stepper->idleGenerations() >= Budget::mostIdleGenerations)
      return StopReason::Stalled;
    const uint32_t generations = endsAfterQuestion ? 1 : pace.nextBatch();
    const auto began = std::chrono::steady_clock::now();
    EVOC_TRY(stepper->advance(generations, budget.evaluations));
    pace.noteBatch(generations, secondsSince(began));
  }
}

Session::Outcome Session::advance(Budget budget) {
  EVOC_TRY(checkWhole());
  const uint64_t reached = stepper->last().generation;
  if (budget.generations || (!budget.evaluations && !budget.seconds))
    budget.generations = std::min<uint64_t>(
        reached + budget.generations.value_or(Budget::defaultGenerations), mostGenerations);
  return perform([this, budget] { return runUntil(budget, /*endsAfterQuestion=*/false); });
}

Session::Outcome Session::ask() {
  if (question())
    return std::nullopt;
  EVOC_TRY(checkWhole());
  if (bound->areAllBound())
    return badInput("there is nothing to ask: the program has no extern objective that is unbound");
  return perform(
      [this] { return runUntil({.generations = mostGenerations}, /*endsAfterQuestion=*/true); });
}

Session::Outcome Session::tell() {
  if (!question())
    return badInput("nothing has been asked, so there is nothing to tell");
  suspender.answer();
  return outcome();
}

Expected<void> Session::watch() {
  return interrupted ? stepper->watch(*interrupted, request.graceSeconds) : Expected<void>();
}

Session::Outcome Session::perform(std::function<Expected<StopReason>()> work) {
  auto guarded = [this, work = std::move(work)] {
    try {
      result = watch().and_then(work);
    } catch (const std::bad_alloc &) {
      result = runFailure("out of memory");
    } catch (const std::exception &error) {
      result = runFailure("{}", error.what());
    }
    stepper->unwatch();
    stepper->limitSeconds(std::nullopt);
  };
  if (bound->areAllBound())
    guarded();
  else
    EVOC_TRY(suspender.begin(std::move(guarded)));
  return outcome();
}

Session::Outcome Session::outcome() const {
  if (question())
    return std::nullopt;
  return result.map([](StopReason reason) { return std::optional(reason); });
}

std::string Session::explainFault(std::shared_ptr<const Plan> plan) {
  const auto witness =
      createUnboundExecutor(std::move(plan), executor->target(), {.threads = threads});
  return witness && stepper ? stepper->explainFault(**witness) : "";
}

const Record *Session::last() const { return hasGeneration ? &stepper->last() : nullptr; }

Expected<uint32_t> Session::findExtern(std::string_view name) const {
  if (question())
    EVOC_TRY(checkWhole());
  return bound->find(name);
}

Expected<Tensor> Session::readTrack(std::string_view name) const {
  Expected<size_t> index = findNamed(program().tracks, name, "track");
  EVOC_TRY(index);
  if (!last())
    return badInput("no generation is complete yet");
  return last()->tracks[*index];
}

Expected<Tensor> Session::readState(std::string_view name) {
  Expected<size_t> index = findNamed(program().states, name, "state");
  EVOC_TRY(index);
  EVOC_TRY(checkWhole());
  Expected<Tensor> state = executor->readState(*index);
  if (state)
    canonicalizeNans(*state);
  return state;
}

Expected<uint64_t> Session::hashStates() {
  EVOC_TRY(checkWhole());
  return stepper->hashStates();
}

Expected<void> Session::writeCheckpoint(const std::string &path) {
  EVOC_TRY(checkWhole());
  EVOC_TRY(checkHoldsNothingElse(path));
  EVOC_TRY(checkReplaceable(path));
  Expected<Checkpoint> made = stepper->makeCheckpoint(settingsOf(program(), request));
  EVOC_TRY(made);
  return evoc::writeCheckpoint(std::move(*made), path);
}

} // namespace evoc
