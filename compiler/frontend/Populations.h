// Tells the axes of a population from those of its individuals.
#ifndef EVOC_COMPILER_FRONTEND_POPULATIONS_H
#define EVOC_COMPILER_FRONTEND_POPULATIONS_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// The leading axes of an objective's first argument, which are none for one individual. A list or
/// a number becomes a tensor.
Shape findPopulationShape(Context &context, const FunctionDef &objective, Object &argument);

} // namespace evoc::frontend

#endif
