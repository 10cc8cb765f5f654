// The lines of a --record file: JSON Lines with a header, the generations and an end marker.
#ifndef EVOC_RUNTIME_FORMATS_RECORDING_H
#define EVOC_RUNTIME_FORMATS_RECORDING_H

#include "runtime/Program.h"

#include <span>

namespace evoc {

constexpr int recordingVersion = 1;

/// All that decides the trajectory, and nothing that does not, such as the target or the date:
/// runs that agree give the same bytes.
std::string recordingHeader(const ProgramInfo &program, uint64_t seed,
                            std::span<const Tensor> params);

void appendRecordingLine(std::string &text, const ProgramInfo &program, uint32_t generation,
                         std::span<const std::byte> slot, std::span<const uint64_t> stateHashes);

/// `records` counts the lines between the header and this one.
std::string recordingEnd(uint64_t records, std::string_view stoppedBy);

} // namespace evoc

#endif
