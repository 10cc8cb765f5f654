#include "runtime/support/PlainText.h"

#include "runtime/support/Json.h"

#include <fmt/format.h>

#include <algorithm>

namespace evoc {

static std::string clean(std::string_view raw, bool keepsLineBreaks) {
  const auto valid = Json::parse(printJson(raw)).get<std::string>();
  std::string text;
  for (std::string_view rest = valid; !rest.empty();) {
    const auto byte = [&](size_t index) { return static_cast<unsigned char>(rest[index]); };
    size_t length = 1;
    if (rest.starts_with("\uFFFE") || rest.starts_with("\uFFFF")) {
      text += "\uFFFD";
      length = 3;
    } else if (byte(0) == 0xC2 && byte(1) < 0xA0) {
      text += ' ';
      length = 2;
    } else {
      const bool isKept =
          (byte(0) >= ' ' && byte(0) != 0x7F) || (keepsLineBreaks && rest[0] == '\n');
      text += isKept ? rest[0] : ' ';
    }
    rest.remove_prefix(length);
  }
  return text;
}

std::string printable(std::string_view text) { return clean(text, /*keepsLineBreaks=*/false); }

std::string escapeMarkup(std::string_view text) {
  std::string escaped;
  for (char c : clean(text, /*keepsLineBreaks=*/true)) {
    if (std::string_view("&<>\"'").find(c) == std::string_view::npos)
      escaped += c;
    else
      escaped += fmt::format("&#{};", static_cast<int>(c));
  }
  return escaped;
}

size_t columnsOf(std::string_view text) {
  // fmt pads by columns, and no text has more columns than bytes.
  return 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

std::string countOf(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string formatTable(const std::vector<std::vector<std::string>> &rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string> &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column + 1 < row.size(); ++column)
      widths[column] = std::max(widths[column], columnsOf(printable(row[column])));
  }
  std::string text;
  for (const std::vector<std::string> &row : rows) {
    for (size_t column = 0; column < row.size(); ++column)
      text += fmt::format("{:<{}}  ", printable(row[column]), widths[column]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace evoc
