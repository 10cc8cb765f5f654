// Makes names and source text safe to show, so that they stay text.
#ifndef EVOC_RUNTIME_SUPPORT_PLAINTEXT_H
#define EVOC_RUNTIME_SUPPORT_PLAINTEXT_H

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evoc {

/// Control characters, which could drive a terminal, become spaces. Bytes that are not UTF-8, and
/// the characters that XML forbids, become U+FFFD.
std::string printable(std::string_view text);

/// For the text or an attribute of XML or HTML. It is printable, but keeps its line breaks.
std::string escapeMarkup(std::string_view text);

/// On a terminal.
size_t columnsOf(std::string_view text);

/// "1 kernel", "2 kernels".
std::string countOf(uint64_t count, std::string_view noun);

/// Pads each cell but a row's last to the width of its column.
std::string formatTable(const std::vector<std::vector<std::string>> &rows);

} // namespace evoc

#endif
