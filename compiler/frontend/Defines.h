// The value that -D gives a const.
#ifndef EVOC_COMPILER_FRONTEND_DEFINES_H
#define EVOC_COMPILER_FRONTEND_DEFINES_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// `given`, in place of the value of `stmt`. It keeps the kind and the element type that the
/// program was written for; only a const that is `none` takes anything.
Object evaluateDefine(Context &context, Scope &scope, const Stmt &stmt, const Expr &given);

} // namespace evoc::frontend

#endif
