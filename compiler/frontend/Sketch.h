// What a name has stood for, in words, for an editor to show.
#ifndef EVOC_COMPILER_FRONTEND_SKETCH_H
#define EVOC_COMPILER_FRONTEND_SKETCH_H

#include "compiler/frontend/Source.h"

#include <map>

namespace evoc::frontend {

struct Sketch {
  /// Of a field or a built-in.
  std::string name;
  /// As "real[64, 8]", or for a function its signature.
  std::string type;
  /// Of a record; or of a function that is written in Evo, its comment.
  std::vector<Sketch> fields;
  std::string comment;

  bool operator==(const Sketch &) const = default;
};

/// By a name's offset. A function's names have one for each different call, up to a few.
using Sketches = std::map<size_t, std::vector<Sketch>>;

class Context;
struct Object;

Sketch sketchOf(Context &context, const Object &object);
/// Notes it, if an editor has asked and the name is the user's.
void sketch(Context &context, Span name, const Object &object);

} // namespace evoc::frontend

#endif
