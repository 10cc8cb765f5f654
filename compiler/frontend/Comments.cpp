#include "compiler/frontend/Comments.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

namespace evoc::frontend {

static bool isComment(const SourceFile &file, int line) {
  return line >= 1 && line <= file.lineCount() &&
         llvm::StringRef(file.line(line)).ltrim().starts_with('#');
}

std::string commentFrom(const SourceFile &file, int line) {
  std::string text;
  for (; isComment(file, line); ++line) {
    llvm::StringRef words = llvm::StringRef(file.line(line)).ltrim().drop_front();
    words.consume_front(" ");
    text += (text.empty() ? "" : "\n") + words.str();
  }
  return text;
}

std::string commentAbove(Span declared) {
  int first = declared.line();
  while (isComment(*declared.file, first - 1))
    --first;
  return commentFrom(*declared.file, first);
}

std::string onOneLine(std::string_view text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  return llvm::join(words, " ");
}

std::string signatureOf(const FunctionDef &function) {
  std::vector<std::string> parameters;
  for (const Parameter &each : function.parameters) {
    const Span last = each.defaultValue ? each.defaultValue->span
                      : each.annotation ? each.annotation->span
                                        : each.name;
    parameters.push_back(onOneLine(each.name.through(last).text()));
  }
  return fmt::format("{}({})", function.name.text(), llvm::join(parameters, ", "));
}

std::string declarationOf(const FunctionDef &function) {
  const bool hasName = function.name.begin != function.keyword.begin;
  return fmt::format("{}{}{}{}", function.isExtern ? "extern " : "",
                     hasName ? fmt::format("{} ", function.keyword.text()) : "",
                     signatureOf(function),
                     function.result ? " -> " + onOneLine(function.result->span.text()) : "");
}

} // namespace evoc::frontend
