// Builds logs as ordinary values, which loops carry and maps stack, and which end up in the track
// slot. So no pass and no target needs to know of `print`.
#ifndef EVOC_COMPILER_FRONTEND_LOGGING_H
#define EVOC_COMPILER_FRONTEND_LOGGING_H

#include "compiler/frontend/Context.h"

namespace evoc::frontend {

/// Until `context.place` is restored, logs say that they are at that index.
void enterLevel(Context &context, mlir::Value index, std::string before, std::string after = {});

/// For `print`.
void logValues(Context &context, Span span, llvm::ArrayRef<Object> values);
/// Logs what is compared at the first element of `fault` that is true, if there is one.
void logWitness(Context &context, Span span, mlir::Value fault);

/// The same log, but empty if it is of a `print` and the bool is true. That may be null.
Log unlessFaulted(Context &context, Span span, Log log, mlir::Value faulted);

/// The type of the entries that a log of many passes or rows keeps, at the present place.
mlir::RankedTensorType gatheredEntriesOf(const Context &context, const Log &log);
Log appendLog(evo::GraphBuilder graph, const Log &first, const Log &second);
/// Each value of `stacked` has a leading axis for the rows.
Log joinRows(Context &context, Span span, const Log &stacked);

/// Gives the log a place in the track slot, once all the tracks have theirs.
void trackLog(Context &context, const Log &log, bool isInitial);

} // namespace evoc::frontend

#endif
