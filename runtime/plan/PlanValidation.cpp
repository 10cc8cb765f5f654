// The rules of Plan.h and Program.h, as checks.
#include "runtime/plan/PlanValidation.h"

#include "runtime/plan/LibraryKernels.h"

#include <algorithm>
#include <limits>
#include <set>

namespace evoc {
namespace {

/// Beyond any memory, and small enough that sums of sizes cannot overflow.
constexpr uint64_t mostBytes = uint64_t{1} << 60;
constexpr size_t mostAxes = 32;

bool liesWithin(uint64_t offsetBytes, uint64_t bytes, uint64_t spaceBytes) {
  return offsetBytes <= spaceBytes && bytes <= spaceBytes - offsetBytes;
}

/// Names become CSV columns and members of archives, where punctuation has a meaning. A dot joins
/// the name of a record to that of its field.
bool isName(std::string_view name) {
  if (name.starts_with('.') || name.ends_with('.') || name.find("..") != std::string_view::npos)
    return false;
  return !name.empty() && std::ranges::all_of(name, [](unsigned char c) {
    return c == '_' || c == '.' || c >= 0x80 || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') ||
           (c >= 'A' && c <= 'Z');
  });
}

bool isValid(const TensorType &type) {
  uint64_t bytes = sizeInBytes(type.element);
  for (int64_t extent : type.shape)
    if (extent < 0 || __builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes))
      return false;
  return bytes <= mostBytes && type.shape.size() <= mostAxes;
}

bool isWhole(const Tensor &value) {
  return isValid(value.type) && std::ssize(value.data) == value.type.bytes();
}

template <class Info>
Expected<void> validateNames(const std::vector<Info> &infos, std::string_view kind) {
  std::set<std::string_view> seen;
  for (const Info &info : infos) {
    if (!isName(info.name) && info.name != budgetParam)
      return badInput("a {} has a name that Evo does not allow", kind);
    if (!seen.insert(info.name).second)
      return badInput("there is more than one {} named '{}'", kind, info.name);
  }
  return {};
}

Expected<void> validateEvaluations(const ProgramInfo &program) {
  if (!program.evaluationsOffsetBytes)
    return {};
  const uint64_t first = *program.evaluationsOffsetBytes;
  auto overlaps = [&](const TrackInfo &track) {
    return std::max(first, track.offsetBytes) <
           std::min(first + sizeof(int64_t), track.offsetBytes + track.type.bytes());
  };
  if (first % 16 != 0 || !liesWithin(first, sizeof(int64_t), program.trackSlotBytes) ||
      std::ranges::any_of(program.tracks, overlaps))
    return badInput("the count of evaluations does not fit the track slot");
  if (program.initialEvaluations != 0 || program.evaluationsPerGeneration != 0)
    return badInput("the number of evaluations both varies and is fixed");
  return {};
}

Expected<void> validateLog(const LogInfo &log, uint64_t slotBytes) {
  constexpr uint32_t mostEntries = 1024;
  auto isPossible = [](const LogInfo::Part &part) {
    return !part.value ||
           (isValid(*part.value) && part.value->bytes() > 0 &&
            (part.words.empty() ? shownPartOf(*part.value).elementCount() <= mostShownElements
                                : part.value->elementCount() <= mostSpelledWords));
  };
  if (!std::ranges::all_of(log.parts, isPossible) || log.capacity > mostEntries ||
      !liesWithin(log.offsetBytes, log.bytes(), slotBytes))
    return badInput("what {} prints does not fit the track slot", log.place);
  return {};
}

Expected<void> validateProgram(const ProgramInfo &program) {
  EVOC_TRY(validateNames(program.params, "param"));
  EVOC_TRY(validateNames(program.states, "state"));
  EVOC_TRY(validateNames(program.tracks, "track"));
  EVOC_TRY(validateNames(program.externs, "extern"));
  for (const auto &[name, x, y] : program.externs)
    if (!isValid(x) || !isValid(y) || x.bytes() == 0 || y.bytes() == 0 ||
        x.element > ElementType::F64 ||
        (y.element != ElementType::F32 && y.element != ElementType::F64))
      return badInput("the extern '{}' has impossible types", name);
  if (program.precision != "f32" && program.precision != "f64")
    return badInput("there is no precision '{}'", program.precision);
  for (const ParamInfo &param : program.params) {
    if (param.isInput && !isWhole(param.defaultValue))
      return badInput("the data of the input '{}' does not fit its type", param.name);
    if (!param.isInput && !(param.defaultValue.type.shape.empty() && isWhole(param.defaultValue)))
      return badInput("the param '{}' is not a scalar", param.name);
  }
  for (const StateInfo &state : program.states)
    if (!isValid(state.type))
      return badInput("the state '{}' has an impossible shape", state.name);
  if (program.trackSlotBytes % 16 != 0 || program.trackSlotBytes > mostBytes)
    return badInput("the track slot cannot have {} bytes", program.trackSlotBytes);
  for (const TrackInfo &track : program.tracks)
    if (!isValid(track.type) || track.offsetBytes % 16 != 0 ||
        !liesWithin(track.offsetBytes, track.type.bytes(), program.trackSlotBytes))
      return badInput("the track '{}' does not fit the track slot", track.name);
  for (const LogInfo &log : program.logs)
    EVOC_TRY(validateLog(log, program.trackSlotBytes));
  for (const CheckInfo &check : program.checks)
    if (check.line < 0 || check.column < 0)
      return badInput("a check has a negative line or column");
  if (std::ranges::any_of(program.loopLines, [](int line) { return line < 0; }))
    return badInput("a loop has a negative line");
  return validateEvaluations(program);
}

Expected<void> validateBinding(const Plan &plan, const Binding &binding, std::string_view owner,
                               uint64_t leastBytes = 0, uint64_t alignmentBytes = 1) {
  bool inArena = binding.space == Binding::Space::Arena;
  for (uint64_t offsetBytes : binding.offsetBytes) {
    if (!liesWithin(offsetBytes, binding.bytes,
                    inArena ? plan.arenaBytes : plan.program.trackSlotBytes))
      return badInput("a buffer of '{}' lies outside the {}", owner,
                      inArena ? "arena" : "track slot");
    if (offsetBytes % alignmentBytes != 0)
      return badInput("a buffer of '{}' is misaligned", owner);
  }
  if (binding.bytes < leastBytes)
    return badInput("a buffer of '{}' has {} bytes and needs {}", owner, binding.bytes, leastBytes);
  return {};
}

/// Whether a kernel that has its code can begin at every multiple of `rows`.
bool takesRanges(const Plan &plan, const KernelStep &step, int32_t rows) {
  auto fits = [&](const CpuCode &code) {
    const int32_t granule = code.entries.at(step.name).rowGranule;
    return granule > 0 && rows % granule == 0;
  };
  return rows > 0 && rows % CudaCode::rowGranule == 0 && std::ranges::all_of(plan.cpuCode, fits) &&
         (!plan.cudaCode || plan.cudaCode->entries.at(step.name).rowsPerBlock > 0);
}

Expected<void> validateStep(const Plan &plan, const KernelStep &step) {
  if (step.rows < 0)
    return badInput("the kernel '{}' has {} rows", step.name, step.rows);
  for (const Binding &argument : step.arguments) {
    EVOC_TRY(validateBinding(plan, argument, step.name));
    if (argument.rowBytes > 0 &&
        (step.chunkRows == 0 || std::cmp_less(argument.bytes / argument.rowBytes, step.chunkRows)))
      return badInput("a buffer of '{}' is too small for a chunk", step.name);
  }
  for (const CpuCode &code : plan.cpuCode)
    if (!code.entries.contains(step.name))
      return badInput("the kernel '{}' has no code for {}", step.name, code.level);
  if (plan.cudaCode && !plan.cudaCode->entries.contains(step.name))
    return badInput("the kernel '{}' has no code for CUDA", step.name);
  if (step.chunkRows != 0 && !takesRanges(plan, step, step.chunkRows))
    return badInput("the kernel '{}' cannot run {} rows at a time", step.name, step.chunkRows);
  return {};
}

Expected<void> validateStep(const Plan &plan, const ExternStep &step) {
  if (step.number >= plan.program.externs.size() || step.rows < 1)
    return badInput("the call '{}' has no extern, or no rows", step.name);
  const ExternInfo &info = plan.program.externs[step.number];
  for (auto [binding, type] : {std::pair(&step.x, &info.x), {&step.y, &info.y}}) {
    EVOC_TRY(validateBinding(plan, *binding, step.name, 0, sizeInBytes(type->element)));
    const bool isChunk = binding == &step.x && step.isFed && binding->rowBytes > 0;
    if (isChunk ? std::cmp_not_equal(binding->rowBytes, type->bytes())
                : binding->rowBytes > 0 || std::cmp_less(binding->bytes / type->bytes(), step.rows))
      return badInput("a buffer of '{}' does not hold its rows", step.name);
  }
  return step.count ? validateBinding(plan, *step.count, step.name, 4, 4) : Expected<void>();
}

Expected<void> validateStep(const Plan &plan, const ExchangeStep &step) {
  if (step.rows < 1 || step.rowGranule < 1 || step.source.bytes % step.rows != 0)
    return badInput("the exchange '{}' has impossible sizes", step.name);
  EVOC_TRY(validateBinding(plan, step.source, step.name));
  return validateBinding(plan, step.result, step.name, step.source.bytes);
}

bool canFeed(const Plan &plan, const Step *before, const ExchangeStep &step) {
  const auto *kernel = std::get_if<KernelStep>(before);
  return kernel && kernel->rows == step.rows && takesRanges(plan, *kernel, step.rowGranule);
}

bool canFeed(const Plan &plan, const Step *before, const ExternStep &step) {
  const auto *kernel = std::get_if<KernelStep>(before);
  return kernel && kernel->rows == step.rows && !step.count &&
         (step.x.rowBytes == 0 ||
          std::cmp_greater_equal(step.x.bytes / step.x.rowBytes, kernel->rowsAtATime())) &&
         (!plan.cudaCode || plan.cudaCode->entries.at(kernel->name).rowsPerBlock > 0);
}

Expected<void> validateStep(const Plan &plan, const LibraryStep &step) {
  auto blame = [&](const Error &error) {
    return badInput("the step '{}' {}", step.name, error.message).value();
  };
  const Expected<LibraryKernel> kernel =
      findLibraryKernel(step.kernel, step.parameters).map_error(blame);
  EVOC_TRY(kernel);
  LibrarySizes sizes{.scratch = step.scratch.bytes};
  for (auto [buffers, bytes] :
       {std::pair(&step.inputs, &sizes.inputs), {&step.outputs, &sizes.outputs}}) {
    for (const Binding &buffer : *buffers) {
      EVOC_TRY(validateBinding(plan, buffer, step.name, 0, alignmentBytesOf(*kernel)));
      bytes->push_back(buffer.bytes);
    }
  }
  EVOC_TRY(validateBinding(plan, step.scratch, step.name, 0, scratchAlignmentBytes));
  return validateSizes(*kernel, sizes).map_error(blame);
}

Expected<void> validateStep(const Plan &plan, const JumpStep &step) {
  if (step.condition.space != Binding::Space::Arena)
    return badInput("the condition of a jump is not in the arena");
  return validateBinding(plan, step.condition, "a jump", 1);
}

Expected<void> validateSteps(const Plan &plan, const std::vector<Step> &steps) {
  const Step *before = nullptr;
  for (const Step &step : steps) {
    EVOC_TRY(std::visit([&](const auto &kind) { return validateStep(plan, kind); }, step));
    if (const auto *call = std::get_if<ExternStep>(&step);
        call && call->isFed && !canFeed(plan, before, *call))
      return badInput("the call '{}' has no kernel to feed it", call->name);
    if (const auto *exchange = std::get_if<ExchangeStep>(&step);
        exchange && exchange->isFed && !canFeed(plan, before, *exchange))
      return badInput("the exchange '{}' has no kernel to feed it", exchange->name);
    before = &step;
    if (const auto *jump = std::get_if<JumpStep>(&step); jump && jump->target > steps.size())
      return badInput("a jump goes to step {} of {}", jump->target, steps.size());
  }
  return {};
}

Expected<void> validateLaunch(std::string_view name, uint32_t blocks, uint32_t threadsPerBlock) {
  if (blocks < 1 || blocks > std::numeric_limits<int32_t>::max() || threadsPerBlock < 1 ||
      threadsPerBlock > 1024)
    return badInput("the kernel '{}' has an impossible launch size", name);
  return {};
}

Expected<void> validateJoins(std::span<const CudaCode::Join> joins, std::span<const Step> steps) {
  auto canJoin = [](const Step &step) {
    const auto *kernel = std::get_if<KernelStep>(&step);
    return kernel ? kernel->chunkRows == 0 : std::holds_alternative<LibraryStep>(step);
  };
  uint32_t firstFree = 0;
  for (const auto &[name, blocks, threadsPerBlock, first, end] : joins) {
    EVOC_TRY(validateLaunch(name, blocks, threadsPerBlock));
    if (first < firstFree || end < uint64_t{first} + 2 || end > steps.size() ||
        !std::ranges::all_of(steps.subspan(first, end - first), canJoin))
      return badInput("the kernel '{}' joins steps that cannot share a launch", name);
    firstFree = end;
  }
  return {};
}

Expected<void> validateCode(const Plan &plan) {
  std::set<std::string_view> levels;
  for (const CpuCode &code : plan.cpuCode) {
    if (!levels.insert(code.level).second)
      return badInput("there is more than one image for {}", code.level);
    for (const auto &[name, entry] : code.entries)
      if (entry.offsetBytes >= code.image.size() || entry.rowGranule < 1)
        return badInput("the kernel '{}' has an impossible entry for {}", name, code.level);
  }
  if (!plan.cudaCode)
    return {};
  for (const auto &[name, entry] : plan.cudaCode->entries)
    EVOC_TRY(validateLaunch(name, entry.blocks, entry.threadsPerBlock));
  for (const auto &[kernel, entry] : plan.cudaCode->variants) {
    const auto usual = plan.cudaCode->entries.find(kernel);
    if (usual == plan.cudaCode->entries.end() || entry.way.empty() ||
        (entry.rowsPerBlock > 0) != (usual->second.rowsPerBlock > 0))
      return badInput("the kernel '{}' has a variant that cannot stand for it", kernel);
    EVOC_TRY(validateLaunch(kernel, entry.blocks, entry.threadsPerBlock));
  }
  if (const std::optional<CudaCode::WholeRun> &whole = plan.cudaCode->wholeRun)
    EVOC_TRY(validateLaunch(CudaCode::WholeRun::laterEntry, 1, whole->threadsPerBlock));
  return validateJoins(plan.cudaCode->joins, plan.generationSteps);
}

} // namespace

Expected<void> validatePlan(const Plan &plan) {
  const ProgramInfo &program = plan.program;
  EVOC_TRY(validateProgram(program));
  if (plan.optimizationLevel != 0 && plan.optimizationLevel != 2)
    return badInput("there is no optimisation level {}", plan.optimizationLevel);
  if (plan.arenaBytes > mostBytes)
    return badInput("the arena cannot have {} bytes", plan.arenaBytes);
  for (const ConstantData &constant : plan.constants)
    if (!liesWithin(constant.offsetBytes, constant.data.size(), plan.arenaBytes))
      return badInput("a constant lies outside the arena");
  if (plan.params.size() != program.params.size() || plan.states.size() != program.states.size())
    return badInput("there is not exactly one buffer for each param and state");
  for (size_t i = 0; i < plan.params.size(); ++i)
    EVOC_TRY(validateBinding(plan, plan.params[i], program.params[i].name,
                             program.params[i].defaultValue.data.size()));
  for (size_t i = 0; i < plan.states.size(); ++i)
    EVOC_TRY(validateBinding(plan, plan.states[i], program.states[i].name,
                             program.states[i].type.bytes()));
  if (plan.evaluations)
    EVOC_TRY(validateBinding(plan, *plan.evaluations, "evaluations", sizeof(int64_t)));
  EVOC_TRY(validateSteps(plan, plan.initialSteps));
  EVOC_TRY(validateSteps(plan, plan.generationSteps));
  return validateCode(plan);
}

Expected<void> validateSnapshot(const ProgramInfo &program, const Snapshot &snapshot) {
  auto fits = [](const StateInfo &state, const Tensor &value) {
    return value.type == state.type && isWhole(value);
  };
  if (!std::ranges::equal(program.states, snapshot.states, fits))
    return badInput("the stored states do not fit the program");
  return {};
}

Expected<void> validateParams(const ProgramInfo &program, std::span<const Tensor> params) {
  if (params.size() != program.params.size())
    return badInput("the program has {} params, and {} were given", program.params.size(),
                    params.size());
  for (size_t i = 0; i < params.size(); ++i) {
    const ParamInfo &param = program.params[i];
    if (params[i].type != param.defaultValue.type || !isWhole(params[i]))
      return badInput("the {} '{}' takes one {}", param.isInput ? "input" : "param", param.name,
                      param.defaultValue.type.toString());
  }
  return {};
}

} // namespace evoc
