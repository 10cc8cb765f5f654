#include "compiler/frontend/Formatter.h"

#include "compiler/frontend/Lexer.h"
#include "compiler/frontend/Parser.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <set>

namespace evoc::frontend {
namespace {

constexpr size_t indentColumns = 2, continuationColumns = 4, columnsBeforeComment = 2;

/// What only the syntax tree can tell of tokens, by their offsets.
struct Hints {
  std::set<size_t> tightBefore, tightAfter, recordBraces;
  /// Where the parts of a slice meet its colons, if its start or its stop has an operator.
  std::set<size_t> looseBounds;

  static bool isLoose(const Expr &start, const Expr &stop) {
    return start.span.file && stop.span.file &&
           (start.kind == Expr::Kind::Binary || stop.kind == Expr::Kind::Binary);
  }

  void addLoose(Span start, Span stop, Span step) {
    looseBounds.insert({start.end, stop.begin});
    if (step.file)
      looseBounds.insert({stop.end, step.begin});
  }

  void add(const Annotation &annotation) {
    if (annotation.type && annotation.shape)
      tightAfter.insert(annotation.type->begin);
    if (!annotation.fields.empty())
      recordBraces.insert(annotation.span.begin);
    for (const Annotation &field : annotation.fields)
      add(field);
  }

  void add(std::span<const Stmt> statements) {
    for (const Stmt &stmt : statements) {
      if (stmt.annotation)
        add(*stmt.annotation);
      if (stmt.kind == Stmt::Kind::WithSeed)
        tightBefore.insert(stmt.value.span.begin);
      add(stmt.body);
      add(stmt.otherwise);
    }
  }

  void add(const Expr &expr) {
    using Kind = Expr::Kind;
    if (expr.kind == Kind::Call || expr.kind == Kind::Index)
      tightBefore.insert(expr.token.begin);
    else if ((expr.kind == Kind::Unary && expr.token.text() != "not") || expr.function)
      tightAfter.insert(expr.token.begin);
    else if (expr.kind == Kind::Record)
      recordBraces.insert(expr.token.begin);
    else if (expr.kind == Kind::Slice && isLoose(expr.operands[0], expr.operands[1]))
      addLoose(expr.operands[0].span, expr.operands[1].span, expr.operands[2].span);
    if (!expr.function)
      return;
    for (const Parameter &parameter : expr.function->parameters)
      if (parameter.annotation)
        add(*parameter.annotation);
    if (expr.function->result)
      add(*expr.function->result);
    add(expr.function->body);
  }
};

struct Line {
  std::string code, comment;
};

/// The file, or a bracket that is open.
struct Nest {
  enum class Kind { Block, Square, Other };
  Kind kind = Kind::Block;
  /// Of the line that it belongs to, and so of a closing bracket that begins one; and of its items.
  size_t base = 0, indent = 0;
  /// Where the value of the present item began, if it follows `=` or the like.
  std::optional<size_t> valueColumn;
};

bool isAnyOf(const Token &token, std::initializer_list<std::string_view> spellings) {
  return llvm::is_contained(spellings, token.span.text());
}
bool opens(const Token &token) { return isAnyOf(token, {"(", "[", "{"}); }
bool closes(const Token &token) { return isAnyOf(token, {")", "]", "}"}); }
bool assigns(const Token &token) {
  return isAnyOf(token, {"=", "+=", "-=", "*=", "/=", "//=", "%=", "**=", "@="});
}

class Layout {
public:
  Layout(const SourceFile &file, Hints hints) : text(file.text()), hints(std::move(hints)) {}

  std::vector<Line> run(const std::vector<Token> &tokens) {
    size_t done = 0;
    for (const Token &token : tokens) {
      addGap(
          text.substr(done, token.kind == Token::Kind::End ? text.npos : token.span.begin - done));
      done = token.span.end;
      if (token.kind == Token::Kind::Newline)
        endLine();
      else if (token.kind != Token::Kind::End)
        add(token, *std::next(&token));
    }
    endLine();
    dropBlankLine();
    return std::move(lines);
  }

private:
  size_t column() const { return countCharacters(line.code); }

  void dropBlankLine() {
    if (!lines.empty() && lines.back().code.empty() && lines.back().comment.empty())
      lines.pop_back();
  }

  /// White space and comments. Only the last gap of a file has several lines.
  void addGap(llvm::StringRef gap) {
    for (; !gap.empty(); gap = gap.split('\n').second) {
      line.comment = gap.split('\n').first.trim(" \t");
      if (line.code.empty() && !line.comment.empty())
        line.comment.insert(0, indentOfItem(), ' ');
      if (gap.contains('\n'))
        endLine();
    }
  }

  void endLine() {
    const bool isBlank = line.code.empty() && line.comment.empty();
    if (isBlank)
      dropBlankLine();
    if (!isBlank || (!lines.empty() && !(lines.back().code.ends_with('{'))))
      lines.push_back(std::exchange(line, {}));
  }

  /// Whether the last token leaves an expression open.
  bool isContinued() const {
    return previous && (previous->kind == Token::Kind::Symbol
                            ? !opens(*previous) && !closes(*previous) && !previous->is(",")
                            : isAnyOf(*previous, {"and", "or", "not"}));
  }

  size_t indentOfItem() const {
    const Nest &nest = nests.back();
    if (!isContinued())
      return nest.indent;
    if (assigns(*previous))
      return nest.indent + continuationColumns;
    return nest.valueColumn.value_or(nest.indent +
                                     (nest.kind == Nest::Kind::Block ? continuationColumns : 0));
  }

  bool needsSpace(const Token &token) const {
    // Or the two would be read as other tokens.
    if ((previous->span.text().ends_with('.') && token.span.text().starts_with('.')) ||
        (previous->kind == Token::Kind::Number && token.is(".")))
      return true;
    if (closes(token))
      return nests.back().kind == Nest::Kind::Block && !previous->is("{");
    if (opens(*previous))
      return nests.back().kind == Nest::Kind::Block;
    if (previous->is(","))
      return true;
    if (previous->is(":"))
      return nests.back().kind != Nest::Kind::Square ||
             hints.looseBounds.contains(token.span.begin);
    if (token.is(":"))
      return hints.looseBounds.contains(previous->span.end);
    return !isAnyOf(token, {",", ".", ".."}) && !isAnyOf(*previous, {".", ".."}) &&
           !hints.tightBefore.contains(token.span.begin) &&
           !hints.tightAfter.contains(previous->span.begin);
  }

  void beginLine(const Token &token) {
    if (closes(token))
      dropBlankLine();
    const bool isItem = !closes(token) && !isContinued();
    line.code.assign(closes(token) ? nests.back().base : indentOfItem(), ' ');
    if (isItem)
      base = column();
    if (isItem && nests.back().kind == Nest::Kind::Block)
      nests.back().valueColumn.reset();
  }

  void add(const Token &token, const Token &next) {
    if (line.code.empty())
      beginLine(token);
    else if (needsSpace(token))
      line.code += ' ';
    if (previous &&
        (assigns(*previous) || isAnyOf(*previous, {"return", "if", "while", "when", ":"})))
      nests.back().valueColumn = column();
    else if (token.is(","))
      nests.back().valueColumn.reset();
    line.code += token.span.text();
    previous = &token;
    if (closes(token)) {
      base = nests.back().base;
      nests.pop_back();
    } else if (opens(token)) {
      const bool isBlock = token.is("{") && !hints.recordBraces.contains(token.span.begin);
      const bool hangs = isBlock || next.kind == Token::Kind::Newline;
      nests.push_back({isBlock         ? Nest::Kind::Block
                       : token.is("[") ? Nest::Kind::Square
                                       : Nest::Kind::Other,
                       base, hangs ? base + indentColumns : column()});
    }
  }

  std::string_view text;
  Hints hints;
  std::vector<Line> lines;
  Line line;
  std::vector<Nest> nests{1};
  const Token *previous = nullptr;
  /// The indentation of the line on which the present statement or item began.
  size_t base = 0;
};

/// Comments that follow code on neighbouring lines share a column.
std::string joinLines(llvm::ArrayRef<Line> lines) {
  auto hasBoth = [](const Line &line) { return !line.code.empty() && !line.comment.empty(); };
  std::string text;
  while (!lines.empty()) {
    const llvm::ArrayRef<Line> group =
        hasBoth(lines[0]) ? lines.take_while(hasBoth) : lines.take_front();
    size_t width = 0;
    for (const Line &line : group)
      width = std::max(width, countCharacters(line.code) + columnsBeforeComment);
    for (const Line &line : group)
      text += line.code + std::string(hasBoth(line) ? width - countCharacters(line.code) : 0, ' ') +
              line.comment + '\n';
    lines = lines.drop_front(group.size());
  }
  return text;
}

} // namespace

Expected<std::string> formatSource(const SourceFile &file) {
  const Syntax syntax = parseWithErrors(file);
  if (!syntax.errors.empty())
    return toError(syntax.errors);
  Hints hints;
  hints.add(syntax.statements);
  walkExprs(syntax.statements, [&](const Expr &expr) { hints.add(expr); });
  std::string text = joinLines(Layout(file, std::move(hints)).run(tokenize(file)));
  if (withoutLayout({file.path(), text, file.kind()}) != withoutLayout(file))
    return runFailure("internal error: formatting would change the meaning of {}", file.path());
  return text;
}

} // namespace evoc::frontend
