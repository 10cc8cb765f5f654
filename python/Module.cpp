// pyevoc._runtime: a Session, with arrays as bytes. pyevoc/_runtime.pyi describes it.
#include "python/Gil.h"
#include "runtime/embed/Session.h"
#include "runtime/formats/Bundle.h"
#include "runtime/support/Hash.h"
#include "runtime/support/Json.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <csignal>
#include <cstring>

namespace nb = nanobind;
using namespace evoc;

namespace {

template <class T> T orRaise(Expected<T> value) {
  if (!value) {
    const bool isBadInput = value.error().kind == Error::Kind::BadInput;
    const nb::object error =
        nb::module_::import_("pyevoc._errors")
            .attr("from_runtime")(isBadInput, printJson(errorJson(value.error())));
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
  }
  if constexpr (!std::is_void_v<T>)
    return std::move(*value);
}

nb::bytearray toBytes(std::span<const std::byte> data) {
  return nb::bytearray(data.data(), data.size());
}

/// `scores` are doubles.
Expected<void> putScores(const ExternInfo &info, const ExternBatch &batch,
                         const nb::bytes &scores) {
  const int64_t count = batch.rows * info.y.elementCount();
  if (scores.size() != count * sizeof(double))
    return badInput("'{}' needs {} scores", info.name, count);
  for (int64_t position = 0; position < count; ++position) {
    double score = 0;
    std::memcpy(&score, scores.c_str() + position * sizeof score, sizeof score);
    setScore(info, batch, position, score);
  }
  return {};
}

/// Python notices a signal only once a call returns. This passes SIGINT on to it, and meanwhile
/// ends the innermost call of the main thread.
class SigintRelay {
public:
  explicit SigintRelay(std::atomic<bool> &flag) : outer(innermost.exchange(&flag)) {
    if (outer)
      return;
    sigaction(SIGINT, nullptr, &pythons);
    struct sigaction own = pythons;
    own.sa_handler = [](int number) {
      if (std::atomic<bool> *current = innermost)
        *current = true;
      pythons.sa_handler(number);
    };
    if (pythons.sa_handler != SIG_IGN && pythons.sa_handler != SIG_DFL &&
        !(pythons.sa_flags & SA_SIGINFO)) {
      relay = own.sa_handler;
      sigaction(SIGINT, &own, nullptr);
    }
  }
  SigintRelay(const SigintRelay &) = delete;
  SigintRelay &operator=(const SigintRelay &) = delete;
  ~SigintRelay() {
    // An objective may have set another handler since.
    if (struct sigaction now{};
        relay && sigaction(SIGINT, nullptr, &now) == 0 && now.sa_handler == relay)
      sigaction(SIGINT, &pythons, nullptr);
    innermost = outer;
  }

private:
  static inline std::atomic<std::atomic<bool> *> innermost = nullptr;
  static inline struct sigaction pythons{};
  std::atomic<bool> *outer;
  void (*relay)(int) = nullptr;
};

struct Bundle {
  std::shared_ptr<const Plan> plan;
};

class PythonSession {
public:
  PythonSession(const Bundle &bundle, const std::string &target, int threads) {
    auto made = [&] {
      const GilReleased released;
      return Session::create(bundle.plan, target, threads);
    }();
    session = orRaise(std::move(made));
    session->interrupted = &interrupted;
    session->onGeneration = [this](const Record &record) { remember(record); };
    session->onPrint = [this](const std::string &line) {
      printed += line + '\n';
      // Otherwise this is a stack of the run's own, which Python must not use.
      if (session->externs().areAllBound()) {
        const GilHeld held;
        showPrinted();
      }
    };
  }

  /// The session keeps no reference to the callables, which may well refer to it: the caller lends
  /// `dispatch` for each call that may run them.
  template <class Work> std::string perform(nb::handle dispatch, bool isMainThread, Work work) {
    dispatcher = dispatch;
    Session::Outcome outcome;
    {
      std::optional<SigintRelay> relay;
      if (isMainThread)
        relay.emplace(interrupted);
      const GilReleased released;
      outcome = work();
    }
    interrupted = false;
    showPrinted();
    if (const Record *last = session->last(); last && !generations.empty())
      forgetAfter(last->generation);
    if (raised)
      std::rethrow_exception(std::exchange(raised, nullptr));
    if (!outcome && PyErr_CheckSignals() != 0)
      throw nb::python_error();
    const std::optional<StopReason> reason = orRaise(outcome);
    return reason ? std::string(nameOf(*reason)) : "asking";
  }

  void showPrinted() {
    if (!printed.empty())
      outlastingPython([&] { PySys_FormatStderr("%s", printed.c_str()); });
    printed.clear();
  }

  void takeScores(const nb::bytes &scores) const {
    if (const ExternBatch *asked = session->question())
      orRaise(putScores(session->program().externs[asked->number], *asked, scores));
  }

  void bindCallable(const std::string &name) {
    session->externs().bind(orRaise(session->findExtern(name)), std::make_unique<Callable>(*this));
  }

  void bindCode(const std::string &name, const std::string &code, int workers,
                std::optional<double> timeoutSeconds) {
    const ExternOptions options{
        .workers = workers,
        .allowsConcurrentCalls = workers > 1,
        .timeoutSeconds = timeoutSeconds,
        .onWarning = [this](const std::string &text) { warnings.push_back(text); }};
    orRaise(session->externs().bind(orRaise(session->findExtern(name)), code,
                                    session->target().target(), options));
  }

  nb::tuple describeBatch(const ExternBatch &batch) const {
    const ExternInfo &info = session->program().externs[batch.number];
    return nb::make_tuple(info.name,
                          toBytes({batch.x, static_cast<size_t>(batch.rows * info.x.bytes())}));
  }

  void forgetAfter(std::optional<uint32_t> generation) {
    while (!generations.empty() && (!generation || generations.back() > *generation)) {
      generations.pop_back();
      evaluations.pop_back();
    }
    histories.resize(session->program().tracks.size());
    for (size_t i = 0; i < histories.size(); ++i)
      histories[i].resize(generations.size() * session->program().tracks[i].type.bytes());
  }

  void remember(const Record &record) {
    if (!keepsHistory)
      return;
    forgetAfter(record.generation > 0 ? std::optional(record.generation - 1) : std::nullopt);
    generations.push_back(record.generation);
    evaluations.push_back(static_cast<int64_t>(record.evaluations));
    for (size_t i = 0; i < histories.size(); ++i)
      histories[i].insert(histories[i].end(), record.tracks[i].data.begin(),
                          record.tracks[i].data.end());
  }

  std::atomic<bool> interrupted = false;
  bool keepsHistory = true;
  std::vector<int64_t> generations, evaluations;
  std::vector<std::vector<std::byte>> histories;
  std::vector<std::string> warnings;
  std::string printed;
  nb::handle dispatcher;
  /// What a callable raised.
  std::exception_ptr raised;
  /// Last, since it may still run while it is destroyed.
  std::unique_ptr<Session> session;

private:
  class Callable final : public ExternHandler {
  public:
    explicit Callable(PythonSession &owner) : owner(owner) {}

    Expected<void> evaluate(const ExternBatch &batch) override {
      const GilHeld held;
      try {
        const nb::tuple arguments = owner.describeBatch(batch);
        const nb::object scores = nb::steal(outlastingPython(
            [&] { return PyObject_CallObject(owner.dispatcher.ptr(), arguments.ptr()); }));
        if (!scores)
          throw nb::python_error();
        return putScores(owner.session->program().externs[batch.number], batch,
                         nb::cast<nb::bytes>(scores));
      } catch (...) {
        owner.raised = std::current_exception();
        return runFailure("the objective raised an exception");
      }
    }

  private:
    PythonSession &owner;
  };
};

using Value = std::tuple<std::string, std::string, std::vector<int64_t>>;

nb::dict describeValues(const Bundle &bundle) {
  const ProgramInfo &program = bundle.plan->program;
  std::map<std::string, std::vector<Value>> values{{"params", {}},   {"inputs", {}},
                                                   {"states", {}},   {"tracks", {}},
                                                   {"extern_x", {}}, {"extern_y", {}}};
  auto add = [&](const char *kind, const std::string &name, const TensorType &type) {
    values[kind].emplace_back(name, nameOf(type.element), type.shape);
  };
  for (const ParamInfo &param : program.params)
    add(param.isInput ? "inputs" : "params", param.name, param.defaultValue.type);
  for (const StateInfo &state : program.states)
    add("states", state.name, state.type);
  for (const TrackInfo &track : program.tracks)
    add("tracks", track.name, track.type);
  for (const ExternInfo &info : program.externs) {
    add("extern_x", info.name, info.x);
    add("extern_y", info.name, info.y);
  }
  nb::dict described;
  for (const auto &[kind, list] : values)
    described[kind.c_str()] = list;
  return described;
}

void addRunning(nb::class_<PythonSession> &type) {
  type.def("start",
           [](PythonSession &self, nb::handle dispatch, bool isMain, uint64_t seed) {
             self.forgetAfter(std::nullopt);
             return self.perform(dispatch, isMain, [&] { return self.session->start(seed); });
           })
      .def("resume",
           [](PythonSession &self, nb::handle dispatch, bool isMain, const std::string &path) {
             std::string status =
                 self.perform(dispatch, isMain, [&] { return self.session->resume(path); });
             self.forgetAfter(std::nullopt);
             self.remember(*self.session->last());
             return status;
           })
      .def(
          "advance",
          [](PythonSession &self, nb::handle dispatch, bool isMain,
             std::optional<uint32_t> generations, std::optional<uint64_t> evaluations,
             std::optional<double> seconds) {
            return self.perform(dispatch, isMain, [&] {
              return self.session->advance({generations, evaluations, seconds});
            });
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none())
      .def("ask",
           [](PythonSession &self, nb::handle dispatch, bool isMain) {
             return self.perform(dispatch, isMain, [&] { return self.session->ask(); });
           })
      .def("tell",
           [](PythonSession &self, nb::handle dispatch, bool isMain, const nb::bytes &scores) {
             self.takeScores(scores);
             return self.perform(dispatch, isMain, [&] { return self.session->tell(); });
           })
      .def("tell_and_ask",
           [](PythonSession &self, nb::handle dispatch, bool isMain, const nb::bytes &scores) {
             self.takeScores(scores);
             return self.perform(dispatch, isMain, [&] {
               const Session::Outcome told = self.session->tell();
               return told && *told == StopReason::Generations ? self.session->ask() : told;
             });
           })
      .def("interrupt", [](PythonSession &self) { self.interrupted = true; })
      .def("expect_faults", [](PythonSession &self) { self.session->explainsFaults = true; })
      .def("open_fault", [](PythonSession &self) { return self.session->openFault(); })
      .def("explain_fault", [](PythonSession &self, const Bundle &witness) {
        const GilReleased released;
        return self.session->explainFault(witness.plan);
      });
}

void addReading(nb::class_<PythonSession> &type) {
  type.def("question",
           [](PythonSession &self) -> nb::object {
             const ExternBatch *asked = self.session->question();
             return asked ? nb::object(self.describeBatch(*asked)) : nb::none();
           })
      .def("asking",
           [](PythonSession &self) -> nb::object {
             const ExternBatch *asked = self.session->question();
             if (!asked)
               return nb::none();
             return nb::make_tuple(self.session->program().externs[asked->number].name,
                                   asked->rows);
           })
      .def("progress",
           [](PythonSession &self) -> nb::object {
             const Record *last = self.session->last();
             return last ? nb::object(nb::make_tuple(last->generation, last->evaluations))
                         : nb::none();
           })
      .def("has_stopped", [](PythonSession &self) { return self.session->hasStopped(); })
      .def("seed", [](PythonSession &self) { return self.session->seed(); })
      .def("target",
           [](PythonSession &self) { return std::string(self.session->target().target()); })
      .def("device", [](PythonSession &self) { return self.session->target().device(); })
      .def("state",
           [](PythonSession &self, const std::string &name) {
             return toBytes(orRaise(self.session->readState(name)).data);
           })
      .def("track",
           [](PythonSession &self, const std::string &name) {
             return toBytes(orRaise(self.session->readTrack(name)).data);
           })
      .def("state_hash",
           [](PythonSession &self) { return formatHash(orRaise(self.session->hashStates())); })
      .def("history",
           [](PythonSession &self) {
             nb::list columns;
             for (const std::vector<int64_t> *counts : {&self.generations, &self.evaluations})
               columns.append(toBytes(std::as_bytes(std::span(*counts))));
             for (const std::vector<std::byte> &history : self.histories)
               columns.append(toBytes(history));
             return columns;
           })
      .def("tallies",
           [](PythonSession &self) {
             nb::list rows;
             for (const auto &[name, given, failed, crashed, timedOut, unreadable] :
                  self.session->externs().tallies())
               rows.append(nb::make_tuple(name, given, failed, crashed, timedOut, unreadable));
             return rows;
           })
      .def("take_warnings", [](PythonSession &self) { return std::exchange(self.warnings, {}); })
      .def("checkpoint", [](PythonSession &self, const std::string &path) {
        auto written = [&] {
          const GilReleased released;
          return self.session->writeCheckpoint(path);
        }();
        orRaise(written);
      });
}

} // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind's own signature.
NB_MODULE(_runtime, module) {
  // A thread that is still in a call when Python exits keeps its session.
  nb::set_leak_warnings(false);
  module.attr("version") = EVOC_VERSION;
  nb::class_<Bundle>(module, "Bundle")
      .def("__init__",
           [](Bundle *self, const std::string &path) {
             Plan plan = orRaise(readBundle(path));
             new (self) Bundle{std::make_shared<const Plan>(std::move(plan))};
           })
      .def_prop_ro("has_cuda_code",
                   [](const Bundle &self) { return self.plan->cudaCode.has_value(); })
      .def("values", describeValues);
  nb::class_<PythonSession> type(module, "Session");
  type.def(nb::init<const Bundle &, const std::string &, int>())
      .def_rw("keeps_history", &PythonSession::keepsHistory)
      .def("set",
           [](PythonSession &self, const std::string &name, const std::string &element,
              const nb::bytes &data) {
             orRaise(self.session->set(name, elementTypeNamed(element).value(),
                                       {data.c_str(), data.size()}));
           })
      .def("bind_callable", &PythonSession::bindCallable)
      .def("bind_code", &PythonSession::bindCode, nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none());
  addRunning(type);
  addReading(type);
}
