// The lines of a --trace file: CSV with one row per generation.
#ifndef EVOC_RUNTIME_FORMATS_TRACE_H
#define EVOC_RUNTIME_FORMATS_TRACE_H

#include "runtime/plan/Program.h"

#include <span>

namespace evoc {

/// `generation`, then a column for each element of each track: `best`, `front[0][1]`.
std::string traceHeader(const ProgramInfo &program);

void appendTraceRow(std::string &text, uint32_t generation, std::span<const Tensor> tracks);

} // namespace evoc

#endif
