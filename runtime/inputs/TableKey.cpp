// Parses the key of a table: its columns and its settings.
#include "runtime/inputs/TableLayout.h"

#include "runtime/support/ParseNumber.h"

namespace evoc::inputs {

TableKey::TableKey(std::string_view text, bool isLiteral) : text(text) {
  while (!text.empty()) {
    std::string_view part = text.substr(0, text.find(','));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    part.remove_prefix(std::min(part.find_first_not_of(' '), part.size()));
    part = part.substr(0, part.find_last_not_of(' ') + 1);

    const std::string_view form = isLiteral ? "" : part, range = form.substr(0, form.find('-'));
    auto numberAfter = [](std::string_view prefix, std::string_view word) -> size_t {
      return word.starts_with(prefix)
                 ? parseNumber<uint32_t>(word.substr(prefix.size())).value_or(0)
                 : 0;
    };
    const size_t first = numberAfter("@", range),
                 last = range == form ? first : numberAfter("-", form.substr(range.size()));
    if (first && (last >= first || form.substr(range.size()) == "-"))
      columns.push_back({"", first, last});
    else if (numberAfter("from=", form))
      from = numberAfter("from=", form);
    else if (numberAfter("to=", form))
      to = numberAfter("to=", form);
    else if (form == "empty=nan" || form == "empty=skip")
      (form == "empty=nan" ? takesEmptyAsNan : skipsEmptyRows) = true;
    else if (form == "decimal=comma" || form == "decimal=point")
      decimal = form == "decimal=comma" ? ',' : '.';
    else
      columns.push_back({names.emplace_back(part)});
  }
}

std::string TableKey::with(std::string_view part) const {
  return fmt::format("FILE:{}{}{}", text, text.empty() ? "" : ",", part);
}

} // namespace evoc::inputs
