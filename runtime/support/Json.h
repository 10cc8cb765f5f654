// The JSON that evoc writes.
#ifndef EVOC_RUNTIME_SUPPORT_JSON_H
#define EVOC_RUNTIME_SUPPORT_JSON_H

#include "runtime/support/Error.h"
#include "runtime/support/Tensor.h"

#include <nlohmann/json.hpp>

namespace evoc {

using Json = nlohmann::ordered_json;

/// A scalar, or nested arrays. A narrow float becomes the double that has its digits.
Json valueJson(const Tensor &value);

/// docs/cli.md gives the fields.
Json remarkJson(const Remark &remark, std::string_view severity);
/// An array of its remarks, or of one with no place. Their texts make up the message.
Json errorJson(const Error &error);

/// An object from the name of each item to what `describe` gives for it.
template <class Items, class Describe> Json objectOf(const Items &items, Describe describe) {
  Json object = Json::object();
  for (const auto &item : items)
    object[item.name] = describe(item);
  return object;
}

/// The same for the value at each item's place.
template <class Items, class Values, class Describe>
Json objectOf(const Items &items, const Values &values, Describe describe) {
  Json object = Json::object();
  for (size_t i = 0; i < items.size(); ++i)
    object[items[i].name] = describe(values[i]);
  return object;
}

template <class Items, class Describe> Json arrayOf(const Items &items, Describe describe) {
  Json array = Json::array();
  for (const auto &item : items)
    array.push_back(describe(item));
  return array;
}

template <class T> Json orNull(const std::optional<T> &value) {
  return value ? Json(*value) : Json();
}
inline Json orNull(const std::string &text) { return text.empty() ? Json() : Json(text); }

/// One line, with its newline. Floats are as appendElement writes them; JSON has no numbers for
/// nan, inf and -inf, so they are strings. Bytes that are not UTF-8 become U+FFFD.
std::string printJson(const Json &json);

} // namespace evoc

#endif
