#include "compiler/frontend/Parser.h"

#include "compiler/frontend/Resuming.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <map>

namespace evoc::frontend {
namespace {

constexpr int maxDepth = 500;

// Loosest first, as in Python.
enum Precedence { Lowest, Or, And, Not, Comparison, Sum, Product, Sign, Power };

const std::map<std::string_view, Precedence> binaryOperators = {
    {"or", Or},        {"and", And},       {"<", Comparison},  {"<=", Comparison},
    {">", Comparison}, {">=", Comparison}, {"==", Comparison}, {"!=", Comparison},
    {"+", Sum},        {"-", Sum},         {"*", Product},     {"/", Product},
    {"//", Product},   {"%", Product},     {"@", Product},     {"**", Power}};

const std::map<std::string_view, Stmt::Kind> declarations = {
    {"const", Stmt::Kind::Const}, {"param", Stmt::Kind::Param}, {"state", Stmt::Kind::State},
    {"let", Stmt::Kind::Let},     {"var", Stmt::Kind::Var},     {"track", Stmt::Kind::Track}};

const std::map<std::string_view, Role> roles = {{"fn", Role::None},
                                                {"mutation", Role::Mutation},
                                                {"crossover", Role::Crossover},
                                                {"selection", Role::Selection},
                                                {"objective", Role::Objective}};

// Every other keyword only starts a declaration, and is an ordinary name elsewhere.
constexpr std::string_view reserved[] = {"and", "or", "not",   "fn",   "if",    "else",
                                         "for", "in", "while", "with", "return"};

class Parser {
public:
  explicit Parser(const SourceFile &file) : tokens(tokenize(file, &syntax.errors)) {}

  Syntax file() {
    syntax.statements = statementList();
    if (peek().kind != Token::Kind::End)
      noteUnmatched({peek().span, "this '}' closes nothing"});
    std::ranges::stable_sort(syntax.errors, {}, [](const auto &error) { return error.span.begin; });
    syntax.errors.resize(std::min(syntax.errors.size(), mostErrors));
    return std::move(syntax);
  }

  Expr wholeExpression() {
    if (!syntax.errors.empty())
      throw Diagnostic(syntax.errors.front());
    Expr value = expression();
    if (peek().kind != Token::Kind::End)
      failExpecting("the end of the value");
    if (!syntax.errors.empty())
      throw Diagnostic(syntax.errors.front());
    return value;
  }

private:
  /// After another error, it most likely comes of that.
  void noteUnmatched(Diagnostic error) {
    syntax.hasMatchingBraces = false;
    if (syntax.errors.empty())
      syntax.errors.push_back(std::move(error));
  }

  void skipNewlines() {
    while (tokens[at].kind == Token::Kind::Newline)
      ++at;
  }

  const Token &peek() {
    if (openBracket)
      skipNewlines();
    return tokens[at];
  }

  const Token &peekSecond() { return peek().kind == Token::Kind::End ? peek() : tokens[at + 1]; }

  Span take() {
    last = peek().span;
    ++at;
    return last;
  }

  bool accept(std::string_view spelling) {
    if (!peek().is(spelling))
      return false;
    take();
    return true;
  }

  [[noreturn]] void failExpecting(std::string_view what) {
    const Token &token = peek();
    std::string found = token.kind == Token::Kind::End ? "the end of the text"
                        : token.kind == Token::Kind::Newline
                            ? "the end of the line"
                            : fmt::format("'{}'", token.span.text());
    Diagnostic error{token.span, fmt::format("expected {}, but found {}", what, found)};
    if (token.is("if") && !what.starts_with("a "))
      error.hint = "to choose between two values, write where(condition, a, b)";
    if (token.is("..") && peekSecond().is("."))
      error.hint = "Evo has no '...'; write ':' for each axis";
    if (openBracket && openBracket->line() != token.span.line())
      error.notes.push_back({*openBracket, "this bracket is still open"});
    throw Diagnostic(error);
  }

  void expect(std::string_view spelling) {
    if (!accept(spelling))
      failExpecting(fmt::format("'{}'", spelling));
  }

  Span name(std::string_view what) {
    if (peek().kind != Token::Kind::Name || llvm::is_contained(reserved, peek().span.text()))
      failExpecting(what);
    return take();
  }

  static void checkDepth(int depth, Span span) {
    if (depth > maxDepth)
      throw Diagnostic{span, fmt::format("this is nested more than {} deep", maxDepth),
                       "name some of its parts with 'let'"};
  }

  /// Parses items up to the closing bracket, just after the opening one.
  template <class ParseItem> void commaSeparated(std::string_view closer, ParseItem parseItem) {
    llvm::SaveAndRestore<std::optional<Span>> inside(openBracket, last);
    while (!accept(closer)) {
      parseItem();
      if (!accept(",") && !peek().is(closer))
        failExpecting(fmt::format("',' or '{}'", closer));
    }
  }

  Expr node(Expr::Kind kind, Span first, Span token, std::vector<Expr> operands = {}) {
    Expr expr{kind, first.through(last), token, std::move(operands)};
    for (const Expr &operand : expr.operands)
      expr.depth = std::max(expr.depth, operand.depth + 1);
    checkDepth(expr.depth, token);
    return expr;
  }

  template <class... Exprs> static std::vector<Expr> listOf(Exprs... exprs) {
    std::vector<Expr> list;
    (list.push_back(std::move(exprs)), ...);
    return list;
  }

  Expr expression(Precedence tighterThan = Lowest) {
    llvm::SaveAndRestore deeper(nesting, nesting + 1);
    checkDepth(nesting, peek().span);
    Expr left = prefix();
    for (bool compared = false;;) {
      auto found = binaryOperators.find(peek().span.text());
      if (found == binaryOperators.end() || found->second <= tighterThan)
        return left;
      Span first = left.span, symbol = take();
      if (std::exchange(compared, found->second == Comparison) && compared)
        throw Diagnostic{symbol, "comparisons cannot be chained", "write a < x and x < b"};
      skipNewlines();
      Expr right = expression(found->second == Power ? Sign : found->second);
      left = node(Expr::Kind::Binary, first, symbol, listOf(std::move(left), std::move(right)));
    }
  }

  Expr prefix() {
    if (!accept("-") && !accept("+") && !accept("not"))
      return postfix();
    Span symbol = last;
    skipNewlines();
    return node(Expr::Kind::Unary, symbol, symbol,
                listOf(expression(symbol.text() == "not" ? Not : Sign)));
  }

  Expr postfix() {
    Expr value = primary();
    while (accept("(") || accept("[") || accept(".")) {
      Span first = value.span, token = last;
      std::vector<Expr> operands = listOf(std::move(value));
      Expr::Kind kind = Expr::Kind::Member;
      if (token.text() == "(") {
        kind = Expr::Kind::Call;
        commaSeparated(")", [&] { operands.push_back(argument()); });
      } else if (token.text() == "[") {
        kind = Expr::Kind::Index;
        commaSeparated("]", [&] { operands.push_back(subscript()); });
        if (operands.size() == 1)
          throw Diagnostic{token.through(last), "this index is empty"};
      } else {
        token = name("a name after '.'");
      }
      value = node(kind, first, token, std::move(operands));
    }
    return value;
  }

  Expr argument() {
    if (peek().kind != Token::Kind::Name || !peekSecond().is("="))
      return expression();
    Span label = take();
    take();
    return node(Expr::Kind::NamedArgument, label, label, listOf(expression()));
  }

  Expr subscript() {
    Span first = peek().span;
    auto part = [&] {
      return peek().is(":") || peek().is(",") || peek().is("]") ? Expr() : expression();
    };
    std::vector<Expr> parts = listOf(peek().is(":") ? Expr() : expression());
    while (parts.size() < 3 && accept(":"))
      parts.push_back(part());
    if (parts.size() == 1)
      return std::move(parts.front());
    parts.resize(3);
    return node(Expr::Kind::Slice, first, first, std::move(parts));
  }

  Expr primary() {
    Span first = peek().span;
    if (peek().kind == Token::Kind::Number)
      return node(Expr::Kind::Number, first, take());
    if (peek().kind == Token::Kind::Text)
      return node(Expr::Kind::Text, first, take());
    if (accept("fn"))
      return function(Role::None, first, first);
    if (accept("[")) {
      std::vector<Expr> items;
      commaSeparated("]", [&] { items.push_back(expression()); });
      return node(Expr::Kind::List, first, first, std::move(items));
    }
    if (accept("(")) {
      llvm::SaveAndRestore<std::optional<Span>> inside(openBracket, first);
      Expr inner = expression();
      if (accept(",")) {
        const Span comma = last;
        std::vector<Expr> items = listOf(std::move(inner));
        commaSeparated(")", [&] { items.push_back(expression()); });
        return node(Expr::Kind::Tuple, first, comma, std::move(items));
      }
      expect(")");
      inner.span = first.through(last);
      return inner;
    }
    if (accept("{")) {
      std::vector<Expr> fields;
      commaSeparated("}", [&] { fields.push_back(field()); });
      return node(Expr::Kind::Record, first, first, std::move(fields));
    }
    return node(Expr::Kind::Name, first, name("a value"));
  }

  Expr field() {
    Span first = peek().span;
    if (accept(".."))
      return node(Expr::Kind::Spread, first, first, listOf(expression()));
    bool isConst = peekSecond().kind == Token::Kind::Name && accept("const");
    Span label = name("a field's name");
    if (peek().is("="))
      throw Diagnostic{peek().span, "a field takes its value after ':'", "write {x: 1}"};
    Expr value = accept(":") ? expression() : node(Expr::Kind::Name, label, label);
    return node(isConst ? Expr::Kind::ConstField : Expr::Kind::Field, first, label,
                listOf(std::move(value)));
  }

  Annotation annotation() {
    Annotation result{peek().span};
    if (!peek().is("["))
      result.type = name("a type or a shape");
    if (accept("[")) {
      result.shape.emplace();
      commaSeparated("]", [&] { result.shape->push_back(expression()); });
    }
    result.span = result.span.through(last);
    return result;
  }

  Annotation parameterAnnotation() {
    llvm::SaveAndRestore deeper(nesting, nesting + 1);
    checkDepth(nesting, peek().span);
    if (!accept("{"))
      return annotation();
    Annotation record{last};
    commaSeparated("}", [&] {
      const Span label = name("a field's name");
      expect(":");
      record.fields.push_back(parameterAnnotation());
      record.fields.back().field = label;
    });
    record.span = record.span.through(last);
    if (record.fields.empty())
      throw Diagnostic{record.span, "this names no field", "write {x: [d]}"};
    return record;
  }

  Expr assignedValue() {
    expect("=");
    skipNewlines();
    return expression();
  }

  void checkExtern(const FunctionDef &function) {
    if (peek().is("{") || peek().is("="))
      throw Diagnostic{peek().span, "an extern objective has no body",
                       fmt::format("its code is given with --extern {}=...", function.name.text())};
    if (function.parameters.size() != 1 || function.parameters.front().defaultValue)
      throw Diagnostic{function.name, "an extern objective takes one individual, and nothing else",
                       "to give it more, wrap it: objective f(x: [d], a) = sim(concat(x, a))"};
  }

  Expr function(Role role, Span keyword, Span functionName, bool isExtern = false) {
    auto definition = std::make_shared<FunctionDef>(FunctionDef{role, keyword, functionName});
    expect("(");
    commaSeparated(")", [&] {
      Parameter parameter{name("a parameter's name")};
      for (const Parameter &earlier : definition->parameters)
        if (earlier.name.text() == last.text())
          throw Diagnostic{last, fmt::format("there are two parameters named '{}'", last.text())};
      if (accept(":"))
        parameter.annotation = isExtern ? annotation() : parameterAnnotation();
      if (peek().is("="))
        parameter.defaultValue = assignedValue();
      definition->parameters.push_back(std::move(parameter));
    });
    if (accept("->"))
      definition->result = annotation();
    definition->isExtern = isExtern;
    if (isExtern)
      checkExtern(*definition);
    else if (peek().is("{"))
      definition->body = block();
    else if (const Span equals = peek().span; peek().is("="))
      definition->body.push_back({.kind = Stmt::Kind::Return,
                                  .name = keyword,
                                  .value = assignedValue(),
                                  .span = equals.through(last)});
    else
      failExpecting("'=' or '{'");
    Expr expr = node(Expr::Kind::Function, keyword, functionName);
    expr.function = std::move(definition);
    return expr;
  }

  bool isAtEndOfList() { return peek().kind == Token::Kind::End || peek().is("}"); }

  /// One statement, or an `import` of several modules.
  std::vector<Stmt> line() {
    std::vector<Stmt> statements;
    if (peek().is("import") &&
        (peekSecond().kind == Token::Kind::Name || peekSecond().kind == Token::Kind::Text)) {
      do
        statements.push_back(import());
      while (peek().is(","));
    } else {
      statements.push_back(statement());
    }
    if (!isAtEndOfList() && peek().kind != Token::Kind::Newline)
      failExpecting("the end of the line");
    return statements;
  }

  /// After an error, it goes on with the next statement that begins a line.
  std::vector<Stmt> lineOrBroken() {
    const size_t first = at;
    try {
      return line();
    } catch (const Diagnostic &error) {
      if (!beginsLine(tokens, first))
        throw;
      at = findEndOfBroken(tokens, first, error.span);
      const std::span<const Token> skipped(&tokens[first], at - first);
      // The lexer has reported its own.
      if (std::ranges::count(skipped, Token::Kind::Bad, &Token::kind) == 0)
        syntax.errors.push_back(error);
      if (syntax.errors.size() >= mostErrors)
        at = tokens.size() - 1;
      return brokenStatementsOf(skipped);
    }
  }

  std::vector<Stmt> statementList() {
    std::vector<Stmt> statements;
    for (skipNewlines(); !isAtEndOfList(); skipNewlines())
      std::ranges::move(lineOrBroken(), std::back_inserter(statements));
    return statements;
  }

  std::vector<Stmt> block() {
    if (peek().is(":"))
      throw Diagnostic{peek().span, "a block goes between braces, not after ':'"};
    expect("{");
    Span opening = last;
    llvm::SaveAndRestore<std::optional<Span>> outside(openBracket, std::nullopt);
    std::vector<Stmt> statements = statementList();
    if (!accept("}"))
      noteUnmatched({opening, "this '{' is never closed"});
    return statements;
  }

  Stmt conditional(Span keyword) {
    Stmt stmt{Stmt::Kind::If, keyword, {}, expression(), block()};
    size_t afterBlock = at;
    skipNewlines();
    if (!accept("else"))
      at = afterBlock;
    else if (peek().is("if"))
      stmt.otherwise.push_back(statement());
    else
      stmt.otherwise = block();
    return stmt;
  }

  /// One module, at the `import` or the comma before it.
  Stmt import() {
    take();
    bool isFile = peek().kind == Token::Kind::Text;
    Span module = isFile ? take() : name("a module's name");
    Expr source = node(isFile ? Expr::Kind::Text : Expr::Kind::Name, module, module);
    if (isFile && !peek().is("as"))
      failExpecting("'as' and a name for the module");
    return {.kind = Stmt::Kind::Import,
            .name = accept("as") ? name("a name") : module,
            .value = std::move(source),
            .span = module.through(last)};
  }

  Stmt input() {
    Stmt stmt{Stmt::Kind::Input, name("a name")};
    if (!accept(":"))
      failExpecting("':' and a type, as in real[n, 2] or record");
    stmt.annotation = annotation();
    if (!accept("="))
      return stmt;
    Span first = peek().span;
    if (peek().kind != Token::Kind::Text)
      failExpecting("the name of a file between double quotes");
    stmt.value = node(Expr::Kind::Text, first, take());
    return stmt;
  }

  Stmt forLoop() {
    Stmt stmt{Stmt::Kind::For, name("the loop's counter")};
    expect("in");
    stmt.value = expression();
    if (!accept(".."))
      throw Diagnostic{stmt.value.span, "a loop runs over a range of ints", "write for i in 0..n"};
    stmt.other = expression();
    stmt.body = block();
    return stmt;
  }

  Stmt withSeed(Span keyword) {
    expect("seed");
    if (!peek().is("("))
      failExpecting("'('");
    return {Stmt::Kind::WithSeed, keyword, {}, primary(), block()};
  }

  Stmt assignment(Expr target) {
    const Expr *root = &target;
    while (root->kind == Expr::Kind::Index || root->kind == Expr::Kind::Member)
      root = &root->operands.front();
    if (root->kind != Expr::Kind::Name)
      throw Diagnostic{target.span, "only a name, or a part of one, can be assigned"};
    Stmt stmt{Stmt::Kind::Assign, root->token};
    if (const Span symbol = take(); symbol.text() != "=")
      stmt.update = Span{symbol.file, symbol.begin, symbol.end - 1};
    skipNewlines();
    stmt.value = expression();
    stmt.other = std::move(target);
    return stmt;
  }

  /// A statement that starts with a keyword and goes on with a name.
  std::optional<Stmt> declaration() {
    std::string_view word = peek().span.text();
    if (auto kind = declarations.find(word); kind != declarations.end()) {
      take();
      Stmt stmt{kind->second, name("a name")};
      if (accept(":"))
        stmt.annotation = annotation();
      stmt.value = assignedValue();
      return stmt;
    }
    if (auto role = roles.find(word); role != roles.end()) {
      Span keyword = take(), declared = name("a name");
      return Stmt{Stmt::Kind::Function, declared, {}, function(role->second, keyword, declared)};
    }
    if (accept("stop")) {
      Span keyword = last;
      expect("when");
      return Stmt{Stmt::Kind::Stop, keyword, {}, expression()};
    }
    if (accept("input"))
      return input();
    if (accept("extern")) {
      expect("objective");
      Span keyword = last, declared = name("a name");
      return Stmt{Stmt::Kind::Function,
                  declared,
                  {},
                  function(Role::Objective, keyword, declared, /*isExtern=*/true)};
    }
    if (word == "elif")
      throw Diagnostic{peek().span, "Evo has no 'elif'", "write 'else if'"};
    std::vector<std::string> keywords{"stop", "input", "import", "extern"};
    llvm::append_range(keywords, llvm::map_range(declarations, [](auto &entry) {
                         return std::string(entry.first);
                       }));
    llvm::append_range(
        keywords, llvm::map_range(roles, [](auto &entry) { return std::string(entry.first); }));
    if (!binaryOperators.contains(peekSecond().span.text()))
      throw Diagnostic{peek().span, fmt::format("no statement starts with '{}'", word),
                       word == "def" ? "write 'fn'" : suggestName(word, keywords)};
    return std::nullopt;
  }

  Stmt statement() {
    llvm::SaveAndRestore deeper(nesting, nesting + 1);
    const Span first = peek().span;
    checkDepth(nesting, first);
    Stmt stmt = statementAt(first);
    stmt.span = first.through(last);
    return stmt;
  }

  Stmt statementAt(Span first) {
    if (accept("return"))
      return {Stmt::Kind::Return, first, {}, expression()};
    if (accept("if"))
      return conditional(first);
    if (accept("for"))
      return forLoop();
    if (accept("while"))
      return {Stmt::Kind::While, first, {}, expression(), block()};
    if (accept("with"))
      return withSeed(first);
    if (peek().is("generation") && peekSecond().is("{"))
      return {Stmt::Kind::Generation, take(), {}, {}, block()};
    if (peek().kind == Token::Kind::Name && peekSecond().kind == Token::Kind::Name)
      if (std::optional<Stmt> declared = declaration())
        return std::move(*declared);

    Expr value = expression();
    if (peek().kind == Token::Kind::Symbol && peek().span.text().ends_with('='))
      return assignment(std::move(value));
    if (value.span.text() == "break" || value.span.text() == "continue")
      return {value.span.text() == "break" ? Stmt::Kind::Break : Stmt::Kind::Continue, first};
    if (value.kind == Expr::Kind::Call)
      return {Stmt::Kind::Call, value.span, {}, std::move(value)};
    if (peek().is("{") || value.span.text() == "generation")
      throw Diagnostic{value.span, "this does not start a block", "write 'generation {'"};
    throw Diagnostic{value.span, "this value is never used",
                     "to go on over two lines, end the first with an operator"};
  }

  Syntax syntax;
  std::vector<Token> tokens;
  size_t at = 0;
  Span last;
  /// Line ends mean nothing while a bracket is open.
  std::optional<Span> openBracket;
  int nesting = 0;
};

} // namespace

Syntax parseWithErrors(const SourceFile &file) { return Parser(file).file(); }

std::vector<Stmt> parseFile(const SourceFile &file) {
  Syntax syntax = parseWithErrors(file);
  if (!syntax.errors.empty())
    throw Diagnostic(syntax.errors.front());
  return std::move(syntax.statements);
}

Expr parseExpression(const SourceFile &file) { return Parser(file).wholeExpression(); }

} // namespace evoc::frontend
