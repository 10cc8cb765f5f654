// Where a program's machine code came from. It is made only for a profile, and is never stored.
#ifndef EVOC_RUNTIME_PLAN_LINEMAP_H
#define EVOC_RUNTIME_PLAN_LINEMAP_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace evoc {

struct FileLine {
  /// A path; or such as "<nn>" for a module of the library.
  std::string file;
  uint32_t line = 0;

  auto operator<=>(const FileLine &) const = default;
};

/// The lines of the calls that lead to some work, outermost first, and then its own.
using CallPath = std::vector<FileLine>;

struct LineMap {
  struct Stretch {
    std::string kernel;
    CallPath path;
  };
  /// By the offset in CpuCode::image at which each begins. It ends where the next does.
  std::map<uint64_t, Stretch> code;
  /// By name, the steps that have no generated code.
  std::map<std::string, CallPath> otherSteps;
  /// Of each line in a path, without its indentation.
  std::map<FileLine, std::string> texts;
};

} // namespace evoc

#endif
