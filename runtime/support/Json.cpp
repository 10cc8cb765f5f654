#include "runtime/support/Json.h"

#include "runtime/support/ParseNumber.h"
#include "runtime/support/ValueText.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace evoc {
namespace {

Json nestedJson(ElementType type, std::span<const int64_t> shape, const std::byte *&next) {
  if (!shape.empty()) {
    Json array = Json::array();
    for (int64_t i = 0; i < shape.front(); ++i)
      array.push_back(nestedJson(type, shape.subspan(1), next));
    return array;
  }
  std::string text;
  appendElement(text, type, std::exchange(next, next + sizeInBytes(type)));
  if (type == ElementType::Bool)
    return text == "true";
  if (type == ElementType::I32 || type == ElementType::I64)
    return *parseNumber<int64_t>(text);
  return *parseNumber<double>(text);
}

/// A `dump` takes long to set up, and a recording has a line for each generation.
void appendString(std::string &text, const std::string &string) {
  if (std::ranges::all_of(
          string, [](unsigned char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }))
    ((text += '"') += string) += '"';
  else
    text += Json(string).dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// nlohmann's own digits are not always the fewest, and a recording must keep its bytes.
void appendJson(std::string &text, const Json &json) {
  if (json.is_number_float()) {
    const auto number = json.get<double>();
    const char *quote = std::isfinite(number) ? "" : "\"";
    appendElement(text += quote, ElementType::F64, reinterpret_cast<const std::byte *>(&number));
    text += quote;
  } else if (json.is_string()) {
    appendString(text, json.get_ref<const std::string &>());
  } else if (json.is_primitive() || json.empty()) {
    text += json.dump();
  } else {
    text += json.is_object() ? '{' : '[';
    for (auto item = json.begin(); item != json.end(); ++item) {
      if (json.is_object()) {
        appendString(text, item.key());
        text += ':';
      }
      appendJson(text, *item);
      text += ',';
    }
    text.back() = json.is_object() ? '}' : ']';
  }
}

} // namespace

Json valueJson(const Tensor &value) {
  const std::byte *next = value.data.data();
  return nestedJson(value.type.element, value.type.shape, next);
}

Json remarkJson(const Remark &remark, std::string_view severity) {
  return {{"severity", severity},
          {"message", remark.message},
          {"file", remark.file},
          {"line", remark.line},
          {"column", remark.column},
          {"end_line", remark.endLine},
          {"end_column", remark.endColumn},
          {"hint", remark.hint},
          {"source_line", remark.sourceLine},
          {"text", remark.text}};
}

Json errorJson(const Error &error) {
  std::vector<Remark> remarks = error.remarks;
  if (remarks.empty())
    remarks.push_back({.message = error.message});
  size_t earlierBytes = 0;
  for (size_t i = 0; i + 1 < remarks.size(); ++i)
    earlierBytes += remarks[i].text.size() + 1;
  remarks.back().text = error.message.substr(earlierBytes);
  return arrayOf(remarks, [](const Remark &remark) { return remarkJson(remark, "error"); });
}

std::string printJson(const Json &json) {
  std::string text;
  appendJson(text, json);
  text += '\n';
  return text;
}

} // namespace evoc
