// Makes the arrays of an archive the fields of a record.
#include "runtime/inputs/Archive.h"
#include "runtime/inputs/Names.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <map>
#include <set>

namespace evoc::inputs {
namespace {

constexpr size_t mostDepth = 32;

/// Dots and slashes part the fields. Any other punctuation becomes an underscore.
std::string toPath(std::string_view name) {
  std::string path;
  for (unsigned char c : name) {
    if (c != '.' && c != '/')
      path += std::isalnum(c) || c >= 0x80 ? static_cast<char>(c) : '_';
    else if (!path.empty() && path.back() != '.')
      path += '.';
  }
  return path.substr(0, path.find_last_not_of('.') + 1);
}

Expected<Tensor> convertAsStored(const StoredArray &array, ElementType real) {
  using Kind = StoredType::Kind;
  ElementType element = real;
  if (array.type.kind == Kind::Bool)
    element = ElementType::Bool;
  else if (array.type.kind == Kind::Signed || array.type.kind == Kind::Unsigned)
    element = array.type.sizeBytes < (array.type.kind == Kind::Signed ? 8 : 4) ? ElementType::I32
                                                                               : ElementType::I64;
  if (std::ranges::count(array.shape, 0) > 0)
    return badInput("it is empty");
  return convertArray(array, {"", element, {array.shape.begin(), array.shape.end()}});
}

tl::unexpected<Error> missingPrefix(const Archive &archive, std::string_view prefix) {
  std::set<std::string> prefixes;
  for (const std::string &name : archive.names) {
    const std::string path = toPath(name);
    if (path == prefix)
      return badInput("{} is one array, not a record; declare it with its shape", quote(prefix));
    for (size_t dot = 0; (dot = path.find('.', dot + 1)) != std::string::npos;)
      prefixes.insert(path.substr(0, dot));
  }
  if (prefixes.empty())
    return badInput("no array's name begins with {}", quote(std::string(prefix) + '.'));
  const std::vector groups(prefixes.begin(), prefixes.end());
  return tl::unexpected(findName(groups, prefix, "group").error());
}

} // namespace

Expected<std::vector<InputField>> readFields(const Archive &archive, std::string_view prefix,
                                             ElementType real) {
  const std::string group = toPath(prefix), start = group.empty() ? "" : group + '.';
  std::map<std::string, size_t> chosen;
  for (size_t index = 0; index < archive.names.size(); ++index) {
    const std::string path = toPath(archive.names[index]);
    if (!path.starts_with(start))
      continue;
    if (path.empty() || std::cmp_greater(std::ranges::count(path, '.'), mostDepth))
      return badInput("the array {} has no name that a field can have",
                      quote(archive.names[index]));
    if (auto [other, isNew] = chosen.try_emplace(path.substr(start.size()), index); !isNew)
      return badInput("the arrays {} and {} would be the same field",
                      quote(archive.names[other->second]), quote(archive.names[index]));
  }
  if (chosen.empty())
    return missingPrefix(archive, group);

  std::vector<InputField> fields;
  for (const auto &[path, index] : chosen) {
    const std::string name = quote(archive.names[index]);
    if (auto inner = chosen.lower_bound(path + '.');
        inner != chosen.end() && inner->first.starts_with(path + '.'))
      return badInput("{} is an array, and also a group that holds {}", name,
                      quote(archive.names[inner->second]));
    Expected<Tensor> tensor =
        archive.read(index, [&](const StoredArray &array) { return convertAsStored(array, real); });
    if (!tensor)
      return badInput("array {}: {}", name, tensor.error().message);
    fields.push_back({path, std::move(*tensor)});
  }
  std::ranges::stable_sort(fields, [](const InputField &a, const InputField &b) {
    return strverscmp(a.path.c_str(), b.path.c_str()) < 0;
  });
  return fields;
}

} // namespace evoc::inputs
