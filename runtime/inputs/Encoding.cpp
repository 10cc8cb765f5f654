// Brings text to one form.
#include "runtime/inputs/Numerals.h"
#include "runtime/inputs/TextFormats.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>

namespace evoc::inputs {

/// Empty for a character that is dropped.
static std::optional<char16_t> plainForm(char16_t previous, char16_t c, char16_t next) {
  constexpr char16_t minusSign = 0x2212, fullWidthPlus = 0xff0b, fullWidthSemicolon = 0xff1b;
  const bool isInvisible = c == 0xfeff || c == 0x200b || c == 0x200e || c == 0x200f;
  const bool endsDosFile = c == 0x1a && next == 0xffff;
  if (isInvisible || endsDosFile || (c == '\r' && next == '\n'))
    return std::nullopt;
  // Between digits such a space groups thousands, and must not come to separate columns.
  if ((c == 0xa0 || c == 0x2009 || c == 0x202f) && !(isDigit(previous) && isDigit(next)))
    return ' ';
  if (c >= fullWidthPlus && c <= fullWidthSemicolon)
    return c - fullWidthPlus + '+';
  return c == minusSign ? '-' : c == '\r' ? '\n' : c == '\f' ? ' ' : c;
}

Expected<std::string> decodeText(std::string_view bytes) {
  if (bytes.size() > INT32_MAX / 2)
    return badInput("a text file may hold at most 1 GiB; save the array as .npy");
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  const char *start = bytes.data();
  icu::UnicodeString decoded(start, size,
                             ucnv_detectUnicodeSignature(start, size, nullptr, &status));
  if (decoded.isBogus())
    return badInput("it does not fit in memory");

  int32_t kept = 0;
  for (int32_t i = 0; i < decoded.length(); ++i)
    if (std::optional<char16_t> c = plainForm(decoded[i - 1], decoded[i], decoded[i + 1])) {
      if (*c < ' ' && *c != '\t' && *c != '\n')
        return badInput("it is neither text nor a .npy, .npz or .safetensors file: line {} holds "
                        "the code {:#04x}{}",
                        std::count(decoded.getBuffer(), decoded.getBuffer() + kept, '\n') + 1,
                        static_cast<int>(*c),
                        *c ? "" : "; if it is UTF-16 with no byte-order mark, save it as UTF-8");
      decoded.setCharAt(kept++, *c);
    }
  std::string text;
  return std::move(decoded.retainBetween(0, kept).toUTF8String(text));
}

} // namespace evoc::inputs
