#include "compiler/frontend/Diagnostic.h"

#include "runtime/support/PlainText.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace evoc::frontend {

static std::string heading(Span span, std::string_view kind, std::string_view message) {
  if (span.is(SourceFile::Kind::Option))
    return fmt::format("{}in {}: {}", kind == "error" ? "" : "note: ", span.file->path(), message);
  return fmt::format("{}:{}:{}: {}: {}", span.file->path(), span.line(), span.column(), kind,
                     message);
}

/// The line of `span`, with a caret under its start and the labels below.
static std::string excerpt(Span span, std::vector<Label> labels) {
  constexpr size_t maxLineLength = 300;
  const std::string_view line = span.file->line(span.line());
  if (line.size() > maxLineLength)
    return {};

  std::erase_if(labels, [&](const Label &label) {
    return label.span.file != span.file || label.span.line() != span.line();
  });
  std::ranges::stable_sort(labels, std::greater(), [](const Label &l) { return l.span.begin; });
  std::string marks;
  auto underline = [&](Span marked) {
    std::string_view text = marked.text().substr(0, marked.text().find('\n'));
    size_t first = marked.column() - 1, count = std::max<size_t>(countCharacters(text), 1);
    marks.resize(std::max(marks.size(), first + count), ' ');
    std::fill_n(marks.begin() + first, count, '~');
  };
  for (const Label &label : labels)
    underline(label.span);
  if (labels.empty())
    underline(span);
  marks.resize(std::max<size_t>(marks.size(), span.column()), ' ');
  marks[span.column() - 1] = '^';

  for (size_t i = 0; i < labels.size(); ++i)
    marks += (i == 0 ? " " : "\n" + std::string(labels[i].span.column() - 1, ' ')) + labels[i].text;
  return fmt::format("\n{}\n{}", printable(line), marks);
}

std::string Diagnostic::render(std::string_view kind) const {
  constexpr size_t maxNotes = 6;
  std::string text = heading(span, kind, message) + excerpt(span, labels);
  for (size_t i = 0; i < notes.size(); ++i)
    if (i + 1 < maxNotes || i + 1 == notes.size())
      text += "\n" + heading(notes[i].span, "note", notes[i].text) + excerpt(notes[i].span, {});
  return hint.empty() ? text : text + "\nhint: " + hint;
}

Remark Diagnostic::toRemark(std::string_view kind) const {
  constexpr size_t mostLineBytes = 1000;
  if (span.is(SourceFile::Kind::Option))
    return {.message = heading(span, kind, message), .hint = hint, .text = render(kind)};
  return {span.file->path(),
          span.line(),
          span.column(),
          span.file->lineAt(span.end),
          span.file->columnAt(span.end),
          message,
          hint,
          std::string(span.file->line(span.line()).substr(0, mostLineBytes)),
          render(kind)};
}

tl::unexpected<Error> toError(std::span<const Diagnostic> errors) {
  Error all{Error::Kind::BadInput};
  for (const Diagnostic &error : errors) {
    all.remarks.push_back(error.toRemark());
    all.message += (all.message.empty() ? "" : "\n") + all.remarks.back().text;
  }
  return tl::unexpected(all);
}

std::string suggestName(std::string_view name, const std::vector<std::string> &candidates) {
  const std::string *nearest = nullptr;
  unsigned limit = (name.size() + 1) / 3 + 1;
  for (const std::string &candidate : candidates) {
    unsigned distance = llvm::StringRef(name).edit_distance_insensitive(candidate, true, limit);
    if (distance < limit) {
      limit = distance;
      nearest = &candidate;
    }
  }
  return nearest ? fmt::format("did you mean '{}'?", *nearest) : "";
}

} // namespace evoc::frontend
