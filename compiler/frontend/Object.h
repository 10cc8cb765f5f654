// What an expression stands for while a program is being compiled, and what names are bound to.
#ifndef EVOC_COMPILER_FRONTEND_OBJECT_H
#define EVOC_COMPILER_FRONTEND_OBJECT_H

#include "compiler/frontend/Ast.h"

#include <mlir/IR/Value.h>

#include <map>
#include <variant>

namespace evoc::frontend {

struct Builtin;
struct Field;
struct Object;
struct Scope;

struct None {};

/// A number as written. It takes the type of the other operand.
struct Literal {
  double value;
  bool isInteger;
  /// An integer's exact value, if 64 bits hold it.
  std::optional<int64_t> whole;

  static Literal of(int64_t whole) { return {static_cast<double>(whole), true, whole}; }
};

/// `[a, b]`. It becomes a tensor unless it is used as a shape.
struct List {
  std::vector<Object> items;
  /// Written in parentheses, as the indices of a scatter.
  bool isTuple = false;
};

struct Record {
  std::vector<Field> fields;
};

struct Text {
  std::string_view characters;
};

struct TypeName {
  mlir::Type type;
};

struct Closure {
  const FunctionDef *definition;
  Scope *scope;
};

struct Module {
  Scope *scope;
};

struct Object {
  /// An mlir::Value is a tensor in the graph.
  std::variant<None, Literal, List, Record, mlir::Value, Text, TypeName, Closure, const Builtin *,
               Module>
      content;
  /// Where the user wrote it.
  Span span;

  template <class T> const T *as() const { return std::get_if<T>(&content); }
  bool isNone() const { return as<None>() != nullptr; }
  bool isFunction() const { return as<Closure>() || as<const Builtin *>() || as<TypeName>(); }
};

struct Field {
  std::string_view name;
  /// A tensor or a record, unless the field is static.
  Object value;
  /// Whether it belongs to the record's type: a function, or a field written `const`.
  bool isStatic = false;
};

struct Variable {
  Object value;
  /// The statement that declared it; a parameter counts as a `let`.
  Stmt::Kind kind = Stmt::Kind::Let;
  Span declared;
  /// Whether anything has looked it up. A statement with an error leaves its name broken.
  bool wasRead = false, isBroken = false;
};

struct Scope {
  Scope *parent = nullptr;
  /// The outermost scope of a function's body, which assignments cannot reach past.
  bool isFunction = false;
  std::map<std::string_view, Variable> variables;

  Variable *find(std::string_view name) {
    if (auto found = variables.find(name); found != variables.end())
      return &found->second;
    return parent ? parent->find(name) : nullptr;
  }
};

} // namespace evoc::frontend

#endif
