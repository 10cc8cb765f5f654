// include/evoc/evoc.h, over a Session.
#include "include/evoc/evoc.h"

#include "runtime/embed/Session.h"
#include "runtime/externs/Function.h"
#include "runtime/formats/Bundle.h"

#include <cstring>

using namespace evoc;

// NOLINTBEGIN(readability-identifier-naming): these are the names of a C interface.
struct evoc_bundle {
  std::shared_ptr<const Plan> plan;
};

struct evoc_run {
  std::atomic<bool> interrupted = false, isBusy = false;
  /// Copies that any thread may read.
  std::atomic<int64_t> generation = -1;
  std::atomic<uint64_t> evaluations = 0;
  std::unique_ptr<Session> session;
  evoc_batch question{};
};
// NOLINTEND(readability-identifier-naming)

namespace {

thread_local std::string lastError;

/// `work` gives an Expected of a status, or of nothing. None of `pointers` may be null.
template <class Work> evoc_status guard(std::initializer_list<const void *> pointers, Work work) {
  try {
    Expected<evoc_status> status = EVOC_OK;
    if (std::ranges::count(pointers, nullptr) > 0)
      status = badInput("an argument is null");
    else if constexpr (std::is_same_v<decltype(work()), Expected<void>>)
      status = work().map([] { return EVOC_OK; });
    else
      status = work();
    if (status)
      return *status;
    lastError = std::move(status.error().message);
    return status.error().kind == Error::Kind::BadInput ? EVOC_BAD_INPUT : EVOC_FAILURE;
  } catch (const std::bad_alloc &) {
    // Short enough to need no memory.
    lastError = "out of memory";
  } catch (...) {
    lastError = "system error";
  }
  return EVOC_FAILURE;
}

void publish(evoc_run &run, const Record *last) {
  run.generation = last ? int64_t{last->generation} : -1;
  run.evaluations = last ? last->evaluations : 0;
}

template <class Work>
evoc_status guardRun(evoc_run *run, std::initializer_list<const void *> pointers, Work work) {
  if (!run || run->isBusy.exchange(true))
    return guard({run}, []() -> Expected<void> { return badInput("the run is in another call"); });
  const evoc_status status = guard(pointers, [&] { return work(*run->session); });
  publish(*run, run->session->last());
  run->isBusy = false;
  return status;
}

Expected<evoc_status> statusOf(evoc_run &run, const Session::Outcome &outcome) {
  if (outcome && !*outcome)
    return EVOC_ASKING;
  if (outcome && **outcome == StopReason::Generations)
    return EVOC_OK;
  if (outcome && **outcome != StopReason::Interrupt)
    return EVOC_STOPPED;
  run.interrupted = false;
  return outcome.map([](auto) { return EVOC_INTERRUPTED; });
}

std::vector<std::pair<const std::string *, const TensorType *>> valuesOf(const ProgramInfo &program,
                                                                         evoc_kind kind) {
  std::vector<std::pair<const std::string *, const TensorType *>> values;
  auto addIf = [&](evoc_kind wanted, const auto &infos, auto typeOf) {
    if (kind == wanted)
      for (const auto &info : infos)
        values.emplace_back(&info.name, &std::invoke(typeOf, info));
  };
  addIf(EVOC_PARAM, program.params,
        [](const ParamInfo &each) -> auto & { return each.defaultValue.type; });
  addIf(EVOC_STATE, program.states, &StateInfo::type);
  addIf(EVOC_TRACK, program.tracks, &TrackInfo::type);
  addIf(EVOC_EXTERN_X, program.externs, &ExternInfo::x);
  addIf(EVOC_EXTERN_Y, program.externs, &ExternInfo::y);
  return values;
}

Expected<ElementType> typeNumbered(int type) {
  if (type < EVOC_F32 || type > EVOC_BF16)
    return badInput("{} is no evoc_type", type);
  return static_cast<ElementType>(type);
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
int evoc_api_version() { return EVOC_API_VERSION; }
const char *evoc_version() { return EVOC_VERSION; }
const char *evoc_error() { return lastError.c_str(); }

evoc_status evoc_bundle_load(const char *path, evoc_bundle **bundle) {
  return guard({path, static_cast<void *>(bundle)}, [&]() -> Expected<void> {
    *bundle = nullptr;
    Expected<Plan> plan = readBundle(path);
    EVOC_TRY(plan);
    *bundle = new evoc_bundle{std::make_shared<const Plan>(std::move(*plan))};
    return {};
  });
}

void evoc_bundle_free(evoc_bundle *bundle) { delete bundle; }

size_t evoc_bundle_count(const evoc_bundle *bundle, evoc_kind kind) {
  size_t count = 0;
  guard({bundle}, [&] {
    count = valuesOf(bundle->plan->program, kind).size();
    return EVOC_OK;
  });
  return count;
}

evoc_status evoc_bundle_describe(const evoc_bundle *bundle, evoc_kind kind, size_t index,
                                 evoc_value *value) {
  return guard({bundle, value}, [&]() -> Expected<void> {
    const auto values = valuesOf(bundle->plan->program, kind);
    if (index >= values.size())
      return badInput("there is no value {} among the {} of that kind", index, values.size());
    const auto [name, type] = values[index];
    *value = {name->c_str(), static_cast<int32_t>(type->element),
              static_cast<int32_t>(type->shape.size()), type->shape.data(),
              static_cast<size_t>(type->elementCount())};
    return {};
  });
}

evoc_status evoc_run_create(const evoc_bundle *bundle, const char *target, int threads,
                            evoc_run **run) {
  return guard({bundle, static_cast<void *>(run)}, [&]() -> Expected<void> {
    *run = nullptr;
    auto session = Session::create(bundle->plan, target ? target : "auto", threads);
    EVOC_TRY(session);
    *run = new evoc_run{.session = std::move(*session)};
    (*run)->session->interrupted = &(*run)->interrupted;
    (*run)->session->onGeneration = [own = *run](const Record &last) { publish(*own, &last); };
    return {};
  });
}

void evoc_run_free(evoc_run *run) { delete run; }

evoc_status evoc_run_set(evoc_run *run, const char *name, int type, const void *elements,
                         size_t count) {
  return guardRun(run, {name, elements}, [&](Session &session) {
    return typeNumbered(type).and_then([&](ElementType element) {
      return session.set(name, element,
                         {static_cast<const char *>(elements), count * sizeInBytes(element)});
    });
  });
}

evoc_status evoc_run_bind(evoc_run *run, const char *name, evoc_objective *function, void *user) {
  return guardRun(run, {name, reinterpret_cast<void *>(function)}, [&](Session &session) {
    return session.findExtern(name).map([&](uint32_t number) {
      session.externs().bind(number,
                             wrapFunction(session.program().externs[number], {function, user}));
    });
  });
}

evoc_status evoc_run_bind_code(evoc_run *run, const char *name, const char *code, int workers,
                               double timeout_seconds) {
  return guardRun(run, {name, code}, [&](Session &session) -> Expected<void> {
    if (workers < 0 || !(timeout_seconds >= 0))
      return badInput("neither the workers nor the time limit can be negative");
    ExternOptions options{.workers = workers, .allowsConcurrentCalls = workers > 1};
    if (timeout_seconds > 0)
      options.timeoutSeconds = timeout_seconds;
    return session.findExtern(name).and_then([&](uint32_t number) {
      return session.externs().bind(number, code, session.target().target(), options);
    });
  });
}

evoc_status evoc_run_print_to(evoc_run *run, evoc_printer *function, void *user) {
  return guardRun(run, {}, [&](Session &session) -> Expected<void> {
    session.onPrint = nullptr;
    if (function)
      session.onPrint = [=](const std::string &line) { function(line.c_str(), user); };
    return {};
  });
}

evoc_status evoc_run_start(evoc_run *run, uint64_t seed) {
  return guardRun(run, {}, [&](Session &session) { return statusOf(*run, session.start(seed)); });
}

evoc_status evoc_run_resume(evoc_run *run, const char *checkpoint_path) {
  return guardRun(run, {checkpoint_path}, [&](Session &session) {
    return statusOf(*run, session.resume(checkpoint_path));
  });
}

evoc_status evoc_run_advance(evoc_run *run, uint32_t generations) {
  return guardRun(run, {}, [&](Session &session) {
    return statusOf(*run, session.advance({.generations = generations}));
  });
}

evoc_status evoc_run_ask(evoc_run *run, const evoc_batch **batch) {
  return guardRun(run, {static_cast<void *>(batch)}, [&](Session &session) {
    *batch = nullptr;
    Expected<evoc_status> status = statusOf(*run, session.ask());
    if (const ExternBatch *asked = session.question()) {
      run->question = describeBatch(session.program().externs[asked->number], *asked);
      *batch = &run->question;
    }
    return status;
  });
}

evoc_status evoc_run_tell(evoc_run *run) {
  return guardRun(run, {}, [&](Session &session) { return statusOf(*run, session.tell()); });
}

void evoc_run_interrupt(evoc_run *run) {
  if (run)
    run->interrupted = true;
}

int64_t evoc_run_generation(const evoc_run *run) { return run ? run->generation.load() : -1; }

uint64_t evoc_run_evaluations(const evoc_run *run) { return run ? run->evaluations.load() : 0; }

evoc_status evoc_run_read(evoc_run *run, evoc_kind kind, const char *name, int type, void *elements,
                          size_t count) {
  return guardRun(run, {name, elements}, [&](Session &session) -> Expected<void> {
    if (kind != EVOC_STATE && kind != EVOC_TRACK)
      return badInput("only a state or a track can be read");
    Expected<ElementType> element = typeNumbered(type);
    EVOC_TRY(element);
    Expected<Tensor> value = kind == EVOC_STATE ? session.readState(name) : session.readTrack(name);
    EVOC_TRY(value);
    if (value->type.element != *element || std::cmp_not_equal(value->type.elementCount(), count))
      return badInput("'{}' is {}, and there is room for {} of {}", name, value->type.toString(),
                      count, nameOf(*element));
    std::memcpy(elements, value->data.data(), value->data.size());
    return {};
  });
}

evoc_status evoc_run_checkpoint(evoc_run *run, const char *path) {
  return guardRun(run, {path}, [&](Session &session) { return session.writeCheckpoint(path); });
}
// NOLINTEND(readability-identifier-naming)
