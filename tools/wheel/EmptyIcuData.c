// Takes the place of ICU's tables. The encodings that a byte-order mark selects need none.
// It is a valid package of ICU's data, with no entries.
#include <unicode/udata.h>

const struct {
  uint16_t headerBytes;
  uint8_t magic[2];
  UDataInfo info;
  char padding[8];
  uint32_t entryCount;
} U_ICUDATA_ENTRY_POINT = {
    .headerBytes = 32,
    .magic = {0xda, 0x27},
    .info = {.size = sizeof(UDataInfo),
             .isBigEndian = U_IS_BIG_ENDIAN,
             .charsetFamily = U_CHARSET_FAMILY,
             .sizeofUChar = sizeof(UChar),
             .dataFormat = {'C', 'm', 'n', 'D'},
             .formatVersion = {1}},
};
