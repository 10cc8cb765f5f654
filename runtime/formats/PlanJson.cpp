// Each part of a plan lists its fields once, and that list drives both writing and reading.
#include "runtime/formats/PlanJson.h"

#include "runtime/formats/Bundle.h"
#include "runtime/formats/PlanMigration.h"

#include <nlohmann/json.hpp>

#include <stdexcept>

namespace evoc {
namespace {

using SortedJson = nlohmann::json;

constexpr const char *planMember = "plan.json";
constexpr const char *bundleFormat = "evoc-bundle";

template <class T, template <class...> class Template> constexpr bool isA = false;
template <template <class...> class Template, class... Arguments>
constexpr bool isA<Template<Arguments...>, Template> = true;

/// Calls `io.field(key, member)` for what plan.json holds, and `io.file(key, member, pattern)` for
/// what has a member of the archive to itself. `Part` is const when writing.
template <class Io, class Part> void listFields(Io &io, Part &part) {
  using T = std::remove_const_t<Part>;
  if constexpr (std::is_same_v<T, TensorType>) {
    io.field("element", part.element);
    io.field("shape", part.shape);
  } else if constexpr (std::is_same_v<T, ParamInfo>) {
    io.field("name", part.name);
    io.field("type", part.defaultValue.type);
    io.field("is_input", part.isInput);
    if (part.isInput) {
      io.file("data", part.defaultValue.data, "inputs/{}.bin");
      io.field("source", part.source);
    } else {
      io.field("default_bytes", part.defaultValue.data);
    }
  } else if constexpr (std::is_same_v<T, StateInfo> || std::is_same_v<T, TrackInfo>) {
    io.field("name", part.name);
    io.field("type", part.type);
    io.field("holds_scores", part.holdsScores);
    if constexpr (std::is_same_v<T, TrackInfo>)
      io.field("offset_bytes", part.offsetBytes);
  } else if constexpr (std::is_same_v<T, CheckInfo>) {
    io.field("is_stop", part.isStop);
    io.field("message", part.message);
    io.field("file", part.file);
    io.field("line", part.line);
    io.field("column", part.column);
    io.field("source_line", part.sourceLine);
  } else if constexpr (std::is_same_v<T, ProgramInfo>) {
    io.field("source_path", part.sourcePath);
    io.field("source_hash", part.sourceHash);
    io.field("imports", part.imports);
    io.field("code_hash", part.codeHash);
    io.field("defines", part.defines);
    io.field("params", part.params);
    io.field("states", part.states);
    io.field("tracks", part.tracks);
    io.field("track_slot_bytes", part.trackSlotBytes);
    io.field("checks", part.checks);
    io.field("initial_evaluations", part.initialEvaluations);
    io.field("evaluations_per_generation", part.evaluationsPerGeneration);
    io.field("precision", part.precision);
    io.field("loop_lines", part.loopLines);
    io.field("evaluations_offset_bytes", part.evaluationsOffsetBytes);
    io.field("externs", part.externs);
    io.field("read_paths", part.readPaths);
    io.field("logs", part.logs);
  } else if constexpr (std::is_same_v<T, LogInfo>) {
    io.field("levels", part.levels);
    io.field("order", part.order);
    io.field("parts", part.parts);
    io.field("place", part.place);
    io.field("is_witness", part.isWitness);
    io.field("is_initial", part.isInitial);
    io.field("capacity", part.capacity);
    io.field("offset_bytes", part.offsetBytes);
  } else if constexpr (std::is_same_v<T, LogInfo::Level>) {
    io.field("order", part.order);
    io.field("before", part.before);
    io.field("after", part.after);
  } else if constexpr (std::is_same_v<T, LogInfo::Part>) {
    io.field("text", part.text);
    io.field("value", part.value);
    io.field("words", part.words);
  } else if constexpr (std::is_same_v<T, ExternInfo>) {
    io.field("name", part.name);
    io.field("x", part.x);
    io.field("y", part.y);
  } else if constexpr (std::is_same_v<T, Binding>) {
    io.field("space", part.space);
    io.field("even_offset_bytes", part.offsetBytes[0]);
    io.field("odd_offset_bytes", part.offsetBytes[1]);
    io.field("bytes", part.bytes);
    io.field("row_bytes", part.rowBytes);
  } else if constexpr (std::is_same_v<T, KernelStep>) {
    io.field("name", part.name);
    io.field("rows", part.rows);
    io.field("work_per_row", part.workPerRow);
    io.field("arguments", part.arguments);
    io.field("source_lines", part.sourceLines);
    io.field("chunk_rows", part.chunkRows);
  } else if constexpr (std::is_same_v<T, ExternStep>) {
    io.field("name", part.name);
    io.field("number", part.number);
    io.field("rows", part.rows);
    io.field("x", part.x);
    io.field("y", part.y);
    io.field("count", part.count);
    io.field("is_fed", part.isFed);
    io.field("source_lines", part.sourceLines);
  } else if constexpr (std::is_same_v<T, ExchangeStep>) {
    io.field("name", part.name);
    io.field("rows", part.rows);
    io.field("row_granule", part.rowGranule);
    io.field("source", part.source);
    io.field("result", part.result);
    io.field("is_fed", part.isFed);
    io.field("source_lines", part.sourceLines);
  } else if constexpr (std::is_same_v<T, LibraryStep>) {
    io.field("name", part.name);
    io.field("kernel", part.kernel);
    io.field("parameters", part.parameters);
    io.field("inputs", part.inputs);
    io.field("outputs", part.outputs);
    io.field("scratch", part.scratch);
    io.field("source_lines", part.sourceLines);
  } else if constexpr (std::is_same_v<T, JumpStep>) {
    io.field("condition", part.condition);
    io.field("when", part.when);
    io.field("target", part.target);
  } else if constexpr (std::is_same_v<T, CpuCode::Entry>) {
    io.field("offset_bytes", part.offsetBytes);
    io.field("row_granule", part.rowGranule);
  } else if constexpr (std::is_same_v<T, CpuCode>) {
    io.field("level", part.level);
    io.file("image", part.image, "cpu/{}.bin");
    io.field("entries", part.entries);
  } else if constexpr (std::is_same_v<T, CudaCode::Entry>) {
    io.field("blocks", part.blocks);
    io.field("threads_per_block", part.threadsPerBlock);
    io.field("rows_per_block", part.rowsPerBlock);
    io.field("takes_bases", part.takesBases);
    io.field("way", part.way);
  } else if constexpr (std::is_same_v<T, CudaCode::Variant>) {
    io.field("kernel", part.kernel);
    io.field("entry", part.entry);
  } else if constexpr (std::is_same_v<T, CudaCode::WholeRun>) {
    io.file("ptx", part.ptx, "cuda/{}.ptx");
    io.field("threads_per_block", part.threadsPerBlock);
    io.field("delay_percent", part.delayPercent);
  } else if constexpr (std::is_same_v<T, CudaCode::Join>) {
    io.field("name", part.name);
    io.field("blocks", part.blocks);
    io.field("threads_per_block", part.threadsPerBlock);
    io.field("first_step", part.firstStep);
    io.field("end_step", part.endStep);
  } else if constexpr (std::is_same_v<T, CudaCode>) {
    io.file("ptx", part.ptx, "cuda/{}.ptx");
    io.field("entries", part.entries);
    io.field("joins", part.joins);
    io.field("can_pause", part.canPause);
    io.field("variants", part.variants);
    if (!part.variants.empty())
      io.file("variants_ptx", part.variantsPtx, "cuda/{}.ptx");
    io.field("whole_run", part.wholeRun);
  } else if constexpr (std::is_same_v<T, ConstantData>) {
    io.field("offset_bytes", part.offsetBytes);
    io.file("data", part.data, "constants/{}.bin");
  } else {
    io.field("program", part.program);
    io.field("optimization_level", part.optimizationLevel);
    io.field("arena_bytes", part.arenaBytes);
    io.field("constants", part.constants);
    io.field("params", part.params);
    io.field("states", part.states);
    io.field("evaluations", part.evaluations);
    io.field("initial_steps", part.initialSteps);
    io.field("generation_steps", part.generationSteps);
    io.field("cpu_code", part.cpuCode);
    io.field("cuda_code", part.cudaCode);
    io.field("largest_buffers", part.largestBuffers);
  }
}

/// In the order of the enumerators, or of the alternatives.
std::vector<std::string> spellings(ElementType) {
  return {"f32", "int", "i64", "bool", "f64", "f16", "bf16"};
}
std::vector<std::string> spellings(Binding::Space) { return {"arena", "track_slot"}; }
std::vector<std::string> spellings(const Step &) {
  return {"kernel", "library", "jump", "extern", "exchange"};
}

/// Fills one JSON object.
struct Writer {
  std::vector<ZipMember> &files;
  std::map<std::string, int> &fileCounts;
  SortedJson object = SortedJson::object();

  template <class T> void field(const char *key, const T &value) { object[key] = encode(value); }

  template <class T> void file(const char *key, const T &contents, const char *pattern) {
    std::string name = fmt::format(fmt::runtime(pattern), fileCounts[pattern]++);
    files.push_back({name, "", std::as_bytes(std::span(contents))});
    object[key] = name;
  }

  template <class T> SortedJson encode(const T &value) {
    if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
      return value;
    } else if constexpr (std::is_same_v<T, std::byte>) {
      return std::to_integer<int>(value);
    } else if constexpr (std::is_enum_v<T>) {
      return spellings(value)[static_cast<size_t>(value)];
    } else if constexpr (isA<T, std::optional>) {
      return value ? encode(*value) : SortedJson();
    } else if constexpr (isA<T, std::vector>) {
      SortedJson array = SortedJson::array();
      for (const auto &element : value)
        array.push_back(encode(element));
      return array;
    } else if constexpr (std::is_same_v<T, Step>) {
      SortedJson step = std::visit([this](const auto &kind) { return this->encode(kind); }, value);
      step["kind"] = spellings(value)[value.index()];
      return step;
    } else {
      Writer inner{files, fileCounts};
      if constexpr (isA<T, std::map>) {
        for (const auto &[key, element] : value)
          inner.field(key.c_str(), element);
      } else {
        listFields(inner, value);
      }
      return std::move(inner.object);
    }
  }
};

/// Reads the value at one place in plan.json. Throws std::invalid_argument, naming the place.
struct Reader {
  const std::map<std::string, std::string> &files;
  const SortedJson &json;
  std::string place;

  void require(bool holds, std::string_view complaint) const {
    if (!holds)
      throw std::invalid_argument(fmt::format("{} {}", place, complaint));
  }

  Reader at(const std::string &key) const {
    require(json.is_object() && json.contains(key), fmt::format("has no '{}'", key));
    return {files, json.at(key), place + '/' + key};
  }

  template <class T> void field(const std::string &key, T &value) const { at(key).decode(value); }

  template <class T> void file(const char *key, T &contents, const char * /*pattern*/) const {
    std::string name;
    field(key, name);
    auto found = files.find(name);
    require(found != files.end(), fmt::format("names '{}', which is missing", name));
    const auto *first = reinterpret_cast<const typename T::value_type *>(found->second.data());
    contents.assign(first, first + found->second.size());
  }

  size_t choice(const std::vector<std::string> &known) const {
    std::string name;
    decode(name);
    auto found = std::ranges::find(known, name);
    require(found != known.end(), fmt::format("is '{}', which this evoc does not know", name));
    return found - known.begin();
  }

  template <class T> void decode(T &value) const {
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
      require(json.type() == SortedJson(T()).type(), "has the wrong type");
      json.get_to(value);
    } else if constexpr (std::is_integral_v<T>) {
      // No number in a plan is negative.
      require(json.is_number_unsigned() && std::in_range<T>(json.get<uint64_t>()),
              "is not a whole number in range");
      json.get_to(value);
    } else if constexpr (std::is_same_v<T, std::byte>) {
      uint8_t bits = 0;
      decode(bits);
      value = std::byte{bits};
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(choice(spellings(value)));
    } else if constexpr (isA<T, std::optional>) {
      if (!json.is_null())
        decode(value.emplace());
    } else if constexpr (isA<T, std::vector>) {
      require(json.is_array(), "is not an array");
      value.resize(json.size());
      for (size_t i = 0; i < value.size(); ++i)
        Reader{files, json[i], fmt::format("{}/{}", place, i)}.decode(value[i]);
    } else if constexpr (isA<T, std::map>) {
      require(json.is_object(), "is not an object");
      for (const auto &item : json.items())
        field(item.key(), value[item.key()]);
    } else if constexpr (std::is_same_v<T, Step>) {
      value = std::array<Step, std::variant_size_v<Step>>{
          KernelStep(), LibraryStep(), JumpStep(), ExternStep(),
          ExchangeStep()}[at("kind").choice(spellings(value))];
      std::visit([this](auto &kind) { this->decode(kind); }, value);
    } else {
      listFields(*this, value);
    }
  }
};

Expected<Plan> decodeVersioned(const std::map<std::string, std::string> &members,
                               SortedJson &json) {
  const Reader reader{members, json, planMember};
  int version = 0, numerics = 0;
  reader.field("version", version);
  reader.require(version >= 1, "has version 0");
  if (version > bundleVersion)
    return badInput("is a bundle of version {}, and this evoc reads up to version {}; use a newer "
                    "evoc, or compile the program again",
                    version, bundleVersion);
  reader.field("numerics_version", numerics);
  if (numerics != numericsVersion)
    return badInput("was compiled for numerics version {}, and this evoc has version {}; compile "
                    "the program again",
                    numerics, numericsVersion);
  migratePlan(json, version);
  Plan plan;
  reader.decode(plan);
  return plan;
}

} // namespace

std::vector<ZipMember> encodePlan(const Plan &plan) {
  std::vector<ZipMember> members{{planMember, ""}};
  std::map<std::string, int> fileCounts;
  SortedJson json = Writer{members, fileCounts}.encode(plan);
  json["format"] = bundleFormat;
  json["version"] = bundleVersion;
  json["numerics_version"] = numericsVersion;
  members.front().bytes = json.dump(1, ' ', false, SortedJson::error_handler_t::replace) + '\n';
  return members;
}

Expected<Plan> decodePlan(const std::map<std::string, std::string> &members) {
  auto text = members.find(planMember);
  if (text == members.end())
    return badInput("is not an evoc bundle: it has no {}", planMember);
  SortedJson json = SortedJson::parse(text->second, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded())
    return badInput("is damaged: {} is not valid JSON", planMember);
  if (!json.contains("format") || json["format"] != bundleFormat)
    return badInput("is not an evoc bundle: its {} is of another format", planMember);
  try {
    return decodeVersioned(members, json);
  } catch (const std::invalid_argument &error) {
    return badInput("is damaged: {}", error.what());
  } catch (const SortedJson::exception &error) {
    const std::string_view cause = error.what();
    return badInput("is damaged: in {}, {}", planMember, cause.substr(cause.find(' ') + 1));
  }
}

} // namespace evoc
