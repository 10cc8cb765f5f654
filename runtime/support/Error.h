// How the runtime reports failure. It never prints, exits or lets an exception out.
#ifndef EVOC_RUNTIME_SUPPORT_ERROR_H
#define EVOC_RUNTIME_SUPPORT_ERROR_H

#include <fmt/format.h>
#include <tl/expected.hpp>

#include <string>
#include <utility>
#include <vector>

namespace evoc {

/// What an error or a warning says of one place in a program.
struct Remark {
  std::string file;
  /// They count from 1, a column is a character, and the end is past the last. 0 is nowhere.
  int line = 0, column = 0, endLine = 0, endColumn = 0;
  std::string message, hint, sourceLine;
  /// All of it, with its notes, as a person reads it.
  std::string text;
};

struct Error {
  enum class Kind {
    /// The user's program, option or file is at fault: exit status 2.
    BadInput,
    /// Something went wrong while running: exit status 3.
    Failure,
    /// A generation was abandoned at the user's wish: exit status 130.
    Interrupted,
  };
  Kind kind;
  /// In the user's words, with no "error:" before it and no newline after it.
  std::string message;
  /// If it is about places in a program. The message then begins with their texts, a line apart.
  std::vector<Remark> remarks;
};

template <class T> using Expected = tl::expected<T, Error>;

template <class... Args>
tl::unexpected<Error> badInput(fmt::format_string<Args...> format, Args &&...args) {
  return tl::unexpected(
      Error{Error::Kind::BadInput, fmt::format(format, std::forward<Args>(args)...)});
}

template <class... Args>
tl::unexpected<Error> runFailure(fmt::format_string<Args...> format, Args &&...args) {
  return tl::unexpected(
      Error{Error::Kind::Failure, fmt::format(format, std::forward<Args>(args)...)});
}

} // namespace evoc

/// Returns the error of `expression`, an Expected, from the enclosing function.
#define EVOC_TRY(expression)                                                                       \
  do {                                                                                             \
    if (auto &&tried = (expression); !tried)                                                       \
      return tl::unexpected(tried.error());                                                        \
  } while (false)

#endif
