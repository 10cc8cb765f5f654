#include "runtime/run/Printer.h"

#include "runtime/support/ParseNumber.h"
#include "runtime/support/PlainText.h"
#include "runtime/support/ValueText.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace evoc {
namespace {

/// What one pass through a `print` has shown.
struct Entry {
  /// The order and the index of each level in turn, and then the order of the log.
  std::vector<double> key;
  std::vector<std::string> levels;
  std::string text;
};

struct Log {
  std::vector<Entry> entries;
  double leftOut = 0;
};

void appendShown(std::string &text, ElementType type, std::span<const double> elements,
                 size_t position) {
  const double number = elements[position];
  auto append = [&](ElementType own, auto value) {
    appendElement(text, own, reinterpret_cast<const std::byte *>(&value));
  };
  if (type == ElementType::F64)
    append(type, number);
  else if (type == ElementType::Bool)
    append(type, number != 0);
  else if (type == ElementType::I32)
    text += fmt::format("{:.0f}", number);
  else if (type == ElementType::I64)
    append(type, static_cast<int64_t>(number) << 32 |
                     static_cast<int64_t>(elements[elements.size() / 2 + position]));
  else
    append(ElementType::F32, static_cast<float>(number));
}

std::string spell(const LogInfo::Part &part, std::span<const double> elements) {
  const size_t count = elements.size() / 2;
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    if (std::isnan(elements[i]) || elements[i] < 0 ||
        elements[i] >= static_cast<double>(part.words.size()))
      continue;
    std::string word = part.words[static_cast<size_t>(elements[i])];
    if (const size_t gap = word.find("{}"); gap != std::string::npos) {
      std::string number;
      appendShown(number, part.value->element, elements.subspan(count), i);
      word.replace(gap, 2, number, 0, number.size() - (number.ends_with(".0") ? 2 : 0));
    }
    text += word;
  }
  return text;
}

Entry readEntry(const LogInfo &info, std::span<const double> elements) {
  Entry entry;
  for (const auto &[order, before, after] : info.levels) {
    entry.key.insert(entry.key.end(), {static_cast<double>(order), elements.front()});
    entry.levels.push_back(fmt::format("{}{:.0f}{}", before, elements.front(), after));
    elements = elements.subspan(1);
  }
  entry.key.push_back(info.order);
  for (const LogInfo::Part &part : info.parts) {
    entry.text += part.text;
    if (!part.value)
      continue;
    const size_t count = LogInfo{.parts = {part}}.entryElements();
    entry.text += part.words.empty() ? formatShown(*part.value, elements.first(count))
                                     : spell(part, elements.first(count));
    elements = elements.subspan(count);
  }
  return entry;
}

Log readLog(const LogInfo &info, std::span<const std::byte> slot) {
  std::vector<double> elements(info.bytes() / sizeof(double));
  std::memcpy(elements.data(), &slot[info.offsetBytes], info.bytes());
  const int64_t width = info.entryElements();
  Log log{.leftOut = elements[0] - elements[1]};
  for (int64_t i = 0; i < info.capacity && static_cast<double>(i) < elements[1]; ++i)
    log.entries.push_back(
        readEntry(info, std::span(elements).subspan(LogInfo::headElements + i * width, width)));
  return log;
}

std::vector<std::string> linesOf(const ProgramInfo &program, uint32_t generation,
                                 std::span<const std::byte> slot, std::string_view prefix) {
  const std::string opening = fmt::format("[{}generation {}", prefix, generation);
  std::vector<Entry> entries;
  std::map<std::string, double> leftOut;
  for (const LogInfo &info : program.logs) {
    if (info.isWitness || info.isInitial != (generation == 0))
      continue;
    Log log = readLog(info, slot);
    std::ranges::move(log.entries, std::back_inserter(entries));
    if (log.leftOut > 0)
      leftOut[info.place] += log.leftOut;
  }
  std::ranges::sort(entries, {}, &Entry::key);
  std::vector<std::string> lines;
  for (const Entry &entry : entries)
    lines.push_back(fmt::format("{}{}{}] {}", opening, entry.levels.empty() ? "" : ", ",
                                fmt::join(entry.levels, ", "), entry.text));
  for (const auto &[place, count] : leftOut)
    lines.push_back(fmt::format("{}] ... and {:.0f} more from {}", opening, count, place));
  return lines;
}

} // namespace

Printer::Printer(LineSink sink) : sink(std::move(sink)) {
  constexpr int64_t usualLimit = 1000;
  const char *given = std::getenv("EVOC_PRINT_LIMIT");
  limit = parseNumber<uint32_t>(given ? given : "").value_or(usualLimit);
}

void Printer::print(const ProgramInfo &program, uint32_t generation,
                    std::span<const std::byte> slot, std::string_view prefix, bool passesLimit) {
  if (printed > limit && !passesLimit)
    return;
  for (const std::string &line : linesOf(program, generation, slot, prefix)) {
    const int64_t before = passesLimit ? -1 : printed++;
    if (before < limit)
      sink(printable(line));
    else if (before == limit)
      sink(fmt::format("note: print has written {}, and writes no more; set EVOC_PRINT_LIMIT to "
                       "another number of lines",
                       countOf(limit, "line")));
  }
}

std::string describeWitness(const ProgramInfo &program, std::span<const std::byte> slot) {
  const auto witness = std::ranges::find_if(program.logs, &LogInfo::isWitness);
  const Log log = witness == program.logs.end() ? Log() : readLog(*witness, slot);
  if (log.entries.empty())
    return {};
  const Entry &first = log.entries.front();
  return first.levels.empty()
             ? first.text
             : fmt::format("\nnote: in {}{}", fmt::join(first.levels, ", "), first.text);
}

std::string formatShown(const TensorType &type, std::span<const double> elements) {
  const TensorType shown = shownPartOf(type);
  std::string text;
  size_t position = 0;
  auto appendAxis = [&](auto &self, size_t axis) -> void {
    if (axis == shown.shape.size())
      return appendShown(text, type.element, elements, position++);
    for (int64_t i = 0; i < shown.shape[axis]; ++i) {
      const bool skips = shown.shape[axis] < type.shape[axis] && i == shown.shape[axis] / 2;
      text += i == 0 ? "[" : skips ? ", ..., " : ", ";
      self(self, axis + 1);
    }
    text += ']';
  };
  appendAxis(appendAxis, 0);
  return shown == type ? text : fmt::format("{} ({})", text, type.toString());
}

} // namespace evoc
