// The syntax tree. Names are spans of the source, which must outlive the tree.
#ifndef EVOC_COMPILER_FRONTEND_AST_H
#define EVOC_COMPILER_FRONTEND_AST_H

#include "compiler/frontend/Source.h"

#include <functional>
#include <memory>
#include <optional>
#include <span>

namespace evoc::frontend {

struct FunctionDef;

struct Expr {
  enum class Kind {
    /// A part of a slice that was left out.
    Absent,
    Number,
    Text,
    Name,
    /// `[operands]`
    List,
    /// `(operands)`, of two or more.
    Tuple,
    Unary,
    Binary,
    /// `operands[0].token`
    Member,
    /// `operands[0](the other operands)`
    Call,
    /// `token = operands[0]`, in a call.
    NamedArgument,
    /// `operands[0][the other operands]`
    Index,
    /// `start:stop:step`, in an index.
    Slice,
    Function,
    /// `{operands}`, which are of the next three kinds.
    Record,
    /// `token: operands[0]`
    Field,
    ConstField,
    /// `..operands[0]`
    Spread,
  };
  Kind kind = Kind::Absent;
  Span span;
  /// The literal, name or operator.
  Span token;
  std::vector<Expr> operands;
  std::shared_ptr<const FunctionDef> function;
  /// The longest path down to a leaf.
  int depth = 0;
};

/// `real`, `[n, d]` or `real[n, d]`; or for a parameter, `{field: annotation, ...}`.
struct Annotation {
  Span span;
  std::optional<Span> type;
  std::optional<std::vector<Expr>> shape;
  std::vector<Annotation> fields;
  /// The name of one of those.
  Span field;
};

struct Stmt {
  enum class Kind {
    Const,
    Param,
    State,
    Let,
    Var,
    Function,
    Track,
    Stop,
    Generation,
    Assign,
    Return,
    If,
    For,
    While,
    WithSeed,
    Call,
    Import,
    Input,
    Break,
    Continue,
    /// One with a syntax error. Its name is what it may have declared, or nowhere.
    Broken,
  };
  Kind kind;
  /// The name that it declares or assigns, or else its first word.
  Span name;
  std::optional<Annotation> annotation;
  Expr value;
  std::vector<Stmt> body, otherwise;
  /// What an assignment changes; or where the range of a `for` ends.
  Expr other;
  /// The `+` of an assignment with `+=`, or the like.
  std::optional<Span> update;
  /// All of it.
  Span span;
};

enum class Role { None, Mutation, Crossover, Selection, Objective };

struct Parameter {
  Span name;
  std::optional<Annotation> annotation;
  std::optional<Expr> defaultValue;
};

struct FunctionDef {
  Role role = Role::None;
  /// The word that starts the definition, and its name, which is that word if it has none.
  Span keyword, name;
  std::vector<Parameter> parameters;
  std::optional<Annotation> result;
  std::vector<Stmt> body;
  /// An objective with no body, which is bound at run time.
  bool isExtern = false;
};

/// Visits each expression before those inside it, in annotations and the bodies of functions too.
using ExprVisitor = std::function<void(const Expr &)>;
void walkExprs(const Expr &expr, const ExprVisitor &visit);
void walkExprs(const Annotation &annotation, const ExprVisitor &visit);
void walkExprs(std::span<const Stmt> statements, const ExprVisitor &visit);

/// The first `return` in it, but for those of functions inside.
const Stmt *findReturn(const Stmt &stmt);

} // namespace evoc::frontend

#endif
