// The format is a length, a JSON header of that length, and the data.
#include "runtime/inputs/BinaryFormats.h"

#include "runtime/inputs/Names.h"

#include <nlohmann/json.hpp>

namespace evoc::inputs {
namespace {

using Json = nlohmann::json;

constexpr size_t lengthBytes = 8;

Expected<StoredType> parseDtype(std::string_view dtype) {
  using Kind = StoredType::Kind;
  constexpr std::pair<std::string_view, StoredType> types[] = {
      {"F64", {Kind::Float, 8}},       {"F32", {Kind::Float, 4}},    {"F16", {Kind::Float, 2}},
      {"BF16", {Kind::BrainFloat, 2}}, {"I64", {Kind::Signed, 8}},   {"I32", {Kind::Signed, 4}},
      {"I16", {Kind::Signed, 2}},      {"I8", {Kind::Signed, 1}},    {"U64", {Kind::Unsigned, 8}},
      {"U32", {Kind::Unsigned, 4}},    {"U16", {Kind::Unsigned, 2}}, {"U8", {Kind::Unsigned, 1}},
      {"BOOL", {Kind::Bool, 1}}};
  for (auto [name, type] : types)
    if (name == dtype)
      return type;
  return badInput("its dtype {} is not supported; save it as F32, F16 or BF16", quote(dtype));
}

std::optional<std::vector<int64_t>> sizesIn(const Json &entry, const char *field) {
  auto list = entry.find(field);
  if (list == entry.end() || !list->is_array())
    return std::nullopt;
  std::vector<int64_t> sizes;
  for (const Json &size : *list) {
    if (!size.is_number_unsigned() || size.get<uint64_t>() > INT64_MAX)
      return std::nullopt;
    sizes.push_back(size.get<int64_t>());
  }
  return sizes;
}

Expected<StoredArray> parseEntry(const Json &entry, std::string_view data) {
  auto dtype = entry.find("dtype");
  auto shape = sizesIn(entry, "shape"), offsets = sizesIn(entry, "data_offsets");
  if (dtype == entry.end() || !dtype->is_string() || !shape || !offsets || offsets->size() != 2 ||
      offsets->front() > offsets->back())
    return badInput("its entry in the header is damaged");
  int64_t begin = offsets->front(), end = offsets->back();
  if (end > std::ssize(data))
    return badInput("it is cut short: it ends at byte {} of the data, and there are {}", end,
                    data.size());
  Expected<StoredType> type = parseDtype(dtype->get<std::string>());
  EVOC_TRY(type);
  return StoredArray{*type, *shape, false, data.substr(begin, end - begin)};
}

/// PyTorch's `save_model` stores an array that several layers share once, and maps each of its
/// other names to that one in the metadata. Other metadata is free text.
bool isAlias(const std::string &name, const Json &value, const Json::object_t &entries) {
  if (name == "format" || !value.is_string() || entries.contains(name) ||
      !entries.contains(value.get_ref<const std::string &>()))
    return false;
  auto inner = entries.lower_bound(name + '.');
  return inner == entries.end() || !inner->first.starts_with(name + '.');
}

} // namespace

bool isSafetensors(std::string_view bytes) {
  // There is no magic number, but text in any encoding lacks the length's four zero bytes.
  return bytes.size() > lengthBytes && loadLittleEndian(bytes) >> 32 == 0 &&
         bytes[lengthBytes] == '{';
}

Expected<Archive> openSafetensors(std::string_view bytes) {
  constexpr size_t mostHeaderBytes = 100'000'000; // The format's own limit.
  size_t headerBytes = loadLittleEndian(bytes);
  bytes.remove_prefix(lengthBytes);
  if (headerBytes > std::min(bytes.size(), mostHeaderBytes))
    return badInput("it is damaged or cut short: its header claims {} bytes", headerBytes);

  Json header = Json::parse(bytes.substr(0, headerBytes), nullptr, /*allow_exceptions=*/false);
  if (!header.is_object())
    return badInput("its .safetensors header is damaged");
  const Json metadata = std::move(header["__metadata__"]);
  header.erase("__metadata__");
  const auto &stored = header.get_ref<const Json::object_t &>();
  if (stored.empty())
    return badInput("it holds no arrays");
  std::vector<std::string> names;
  names.reserve(stored.size());
  for (const auto &[name, entry] : stored)
    names.push_back(name);
  std::vector<std::string> storedAs = names;
  if (metadata.is_object())
    for (const auto &[name, value] : metadata.get_ref<const Json::object_t &>())
      if (isAlias(name, value, stored)) {
        names.push_back(name);
        storedAs.push_back(value.get<std::string>());
      }
  const size_t aliasCount = names.size() - stored.size();
  // Shared, since to copy JSON takes as much stack as it is deep.
  return Archive{names,
                 [storedAs, entries = std::make_shared<const Json>(std::move(header)),
                  data = bytes.substr(headerBytes)](size_t index, const Archive::Convert &convert) {
                   return parseEntry(entries->at(storedAs[index]), data).and_then(convert);
                 },
                 aliasCount};
}

} // namespace evoc::inputs
