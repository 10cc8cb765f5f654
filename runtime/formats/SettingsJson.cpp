#include "runtime/formats/SettingsJson.h"

#include "runtime/support/NarrowFloats.h"
#include "runtime/support/ParseNumber.h"
#include "runtime/support/ValueText.h"

#include <set>
#include <stdexcept>

namespace evoc {
namespace {

template <class T> void appendBytes(Tensor &tensor, T value) {
  std::span bytes = std::as_bytes(std::span(&value, 1));
  tensor.data.insert(tensor.data.end(), bytes.begin(), bytes.end());
}

} // namespace

Json settingsJson(std::string_view format, int version, const Settings &settings) {
  auto paramJson = [](const Settings::Param &param) {
    const Json number = Json::parse(param.value, nullptr, /*allow_exceptions=*/false);
    return number.is_discarded() ? Json(param.value) : number;
  };
  auto typeJson = [](const auto &value) -> Json {
    return {{"element", nameOf(value.type.element)}, {"shape", value.type.shape}};
  };
  auto inputJson = [&](const Settings::Input &input) {
    Json json = typeJson(input);
    json.update({{"hash", input.hash}, {"source", orNull(input.source)}});
    return json;
  };
  Json set = Json::array();
  for (const Settings::Param &param : settings.params)
    if (param.isSet)
      set.push_back(param.name);
  return {{"format", format},
          {"version", version},
          {"numerics_version", settings.numerics},
          {"source_path", settings.sourcePath},
          {"source_hash", settings.sourceHash},
          {"imports", settings.imports},
          {"code_hash", settings.codeHash},
          {"seed", settings.seed},
          {"precision", settings.precision},
          {"defines", settings.defines},
          {"params", objectOf(settings.params, paramJson)},
          {"set", set},
          {"inputs", objectOf(settings.inputs, inputJson)},
          {"states", objectOf(settings.states, typeJson)},
          {"tracks", objectOf(settings.tracks, typeJson)}};
}

void StoredJson::require(bool holds, std::string_view complaint) const {
  if (!holds)
    throw std::invalid_argument(
        fmt::format("{} {}", place.empty() ? "it" : "'" + place + "'", complaint));
}

StoredJson StoredJson::operator[](const std::string &key) const {
  if (!has(key))
    require(false, fmt::format("has no '{}'", key));
  return StoredJson(json.at(key), place.empty() ? key : place + '/' + key);
}

std::vector<std::pair<std::string, StoredJson>> StoredJson::members() const {
  require(json.is_object(), "is not an object");
  std::vector<std::pair<std::string, StoredJson>> found;
  for (const auto &item : json.items())
    found.emplace_back(item.key(), StoredJson(item.value(), place + '/' + item.key()));
  return found;
}

std::vector<StoredJson> StoredJson::elements() const {
  require(json.is_array(), "is not an array");
  std::vector<StoredJson> found;
  for (const Json &element : json)
    found.emplace_back(element, place);
  return found;
}

std::string StoredJson::text() const {
  require(json.is_string(), "is not a string");
  return json.get<std::string>();
}

uint64_t StoredJson::count(uint64_t most) const {
  require(json.is_number_unsigned() && json.get<uint64_t>() <= most,
          "is not a whole number in range");
  return json.get<uint64_t>();
}

uint64_t StoredJson::hash() const {
  const std::string digits = text();
  uint64_t value = 0;
  const char *end = digits.data() + digits.size();
  require(digits.size() == 16 && std::from_chars(digits.data(), end, value, 16).ptr == end,
          "is not a hash");
  return value;
}

TensorType StoredJson::type() const {
  constexpr size_t mostAxes = 64;
  constexpr uint64_t mostElements = uint64_t{1} << 48;
  std::optional<ElementType> element = elementTypeNamed((*this)["element"].text());
  require(element.has_value(), "has an unknown element type");
  TensorType found{*element};
  for (const StoredJson &extent : (*this)["shape"].elements()) {
    found.shape.push_back(extent.count(mostElements / found.elementCount()));
    require(found.shape.back() > 0 && found.shape.size() <= mostAxes, "has an impossible shape");
  }
  return found;
}

void StoredJson::appendElements(Tensor &tensor, size_t axis) const {
  const auto &[element, shape] = tensor.type;
  if (axis < shape.size()) {
    require(json.is_array() && std::cmp_equal(json.size(), shape[axis]), "has the wrong shape");
    for (const StoredJson &part : elements())
      part.appendElements(tensor, axis + 1);
    return;
  }
  if (element == ElementType::Bool) {
    require(json.is_boolean(), "is not true or false");
    return appendBytes(tensor, json.get<bool>());
  }
  if (element == ElementType::I32 || element == ElementType::I64) {
    require(json.is_number_integer() &&
                (!json.is_number_unsigned() || std::in_range<int64_t>(json.get<uint64_t>())) &&
                (element == ElementType::I64 || std::in_range<int32_t>(json.get<int64_t>())),
            "is not a whole number in range");
    return element == ElementType::I64 ? appendBytes(tensor, json.get<int64_t>())
                                       : appendBytes(tensor, json.get<int32_t>());
  }
  require(json.is_number() || json == "nan" || json == "inf" || json == "-inf", "is not a number");
  const double number = json.is_number() ? json.get<double>() : *parseNumber<double>(text());
  if (element == ElementType::F64)
    appendBytes(tensor, number);
  else if (element == ElementType::F32)
    appendBytes(tensor, static_cast<float>(number));
  else
    appendBytes(tensor, narrowForStorage(element, number));
}

Tensor StoredJson::tensor(const TensorType &type) const {
  Tensor found{type};
  appendElements(found, 0);
  return found;
}

Settings StoredJson::settings() const {
  const StoredJson &self = *this;
  Settings found{.numerics = static_cast<int>(self["numerics_version"].count(INT32_MAX)),
                 .seed = self["seed"].count(),
                 .sourcePath = self["source_path"].text(),
                 .sourceHash = self["source_hash"].text(),
                 .codeHash = self["code_hash"].text(),
                 .precision = self["precision"].text()};
  self["precision"].require(found.precision == "f32" || found.precision == "f64",
                            "is not f32 or f64");
  for (const auto &[path, hash] : self["imports"].members())
    found.imports[path] = hash.text();
  for (const auto &[name, value] : self["defines"].members())
    found.defines[name] = value.text();
  std::set<std::string> set;
  for (const StoredJson &name : self["set"].elements())
    set.insert(name.text());
  for (const auto &[name, value] : self["params"].members()) {
    Settings::Param param{name, "", set.contains(name)};
    value.require(value.json.is_primitive(), "is not a scalar");
    // An f32 has so few digits that they are also the fewest of the nearest double.
    if (value.json.is_number_float())
      appendElement(param.value, ElementType::F64, value.tensor({ElementType::F64}).data.data());
    else
      param.value = value.json.is_string() ? value.text() : value.json.dump();
    found.params.push_back(std::move(param));
  }
  for (const auto &[name, input] : self["inputs"].members())
    found.inputs.push_back({name, input.type(), input["hash"].text(),
                            input["source"].json.is_null() ? "" : input["source"].text()});
  for (const auto &[name, state] : self["states"].members())
    found.states.push_back({name, state.type()});
  for (const auto &[name, track] : self["tracks"].members())
    found.tracks.push_back({name, track.type()});
  return found;
}

Expected<void> checkFormat(const StoredJson &json, std::string_view format, int version,
                           const std::string &path, std::string_view noun) {
  if (!json.has("format") || json["format"].text() != format)
    return badInput("'{}' is not an evoc {}", path, noun);
  const uint64_t found = json["version"].count();
  json["version"].require(found > 0, "is 0");
  if (std::cmp_greater(found, version))
    return badInput("'{}' is a {} of version {}, and this evoc reads up to version {}; use a newer "
                    "evoc",
                    path, noun, found, version);
  return {};
}

} // namespace evoc
