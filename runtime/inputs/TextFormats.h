// Reads numbers from text: tables as people and spreadsheets write them, and TSPLIB's files.
#ifndef EVOC_RUNTIME_INPUTS_TEXTFORMATS_H
#define EVOC_RUNTIME_INPUTS_TEXTFORMATS_H

#include "runtime/inputs/Input.h"

namespace evoc::inputs {

/// The text that the others take: UTF-8 with '\n' between lines, from UTF-8 or from what a
/// byte-order mark announces. Invalid bytes become U+FFFD, and typographic signs, spaces and digits
/// plain ones.
Expected<std::string> decodeText(std::string_view bytes);

/// `key` is as in TableKey.
Expected<Tensor> readTable(std::string_view text, std::string_view key, const InputRequest &request,
                           TableOutline &outline);

bool isTsplib(std::string_view text);
/// `key` names a section. If it is empty, that is the weights, the nodes or the first section.
Expected<Tensor> readTsplib(std::string_view text, std::string_view key,
                            const InputRequest &request);

} // namespace evoc::inputs

#endif
