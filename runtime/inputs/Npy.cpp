// Parses the header of a .npy file, which is a Python dictionary.
#include "runtime/inputs/BinaryFormats.h"

#include "runtime/inputs/Names.h"

#include <algorithm>
#include <regex>
#include <sstream>

namespace evoc::inputs {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

Expected<StoredType> parseDescr(std::string_view dtype) {
  using Kind = StoredType::Kind;
  constexpr std::pair<std::string_view, StoredType> types[] = {
      {"f2", {Kind::Float, 2}},    {"f4", {Kind::Float, 4}},    {"f8", {Kind::Float, 8}},
      {"f16", {Kind::Float, 16}},  {"i1", {Kind::Signed, 1}},   {"i2", {Kind::Signed, 2}},
      {"i4", {Kind::Signed, 4}},   {"i8", {Kind::Signed, 8}},   {"u1", {Kind::Unsigned, 1}},
      {"u2", {Kind::Unsigned, 2}}, {"u4", {Kind::Unsigned, 4}}, {"u8", {Kind::Unsigned, 8}},
      {"b1", {Kind::Bool, 1}}};
  std::string_view code = dtype.substr(dtype.find_first_of("<>|=") == 0 ? 1 : 0);
  for (auto [name, type] : types)
    if (name == code)
      return StoredType{type.kind, type.sizeBytes, dtype.starts_with('>')};

  constexpr std::pair<char, std::string_view> others[] = {
      {'c', "complex numbers"}, {'O', "Python objects"}, {'U', "strings"},  {'S', "strings"},
      {'M', "dates"},           {'m', "durations"},      {'V', "raw bytes"}};
  std::string_view contents = "values of an unknown type";
  for (auto [letter, description] : others)
    if (code.starts_with(letter))
      contents = description;
  return badInput("it holds {} (dtype {}); save floats, integers or bools", contents, quote(dtype));
}

Expected<StoredArray> parseHeader(std::string_view padded, std::string_view data) {
  // The matcher recurses for each character. No array of numbers has a longer header.
  constexpr size_t longestHeader = 2000;
  std::string text(padded);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  std::ranges::replace(text, '"', '\'');
  if (text.find("'descr':[") != std::string::npos)
    return badInput("it holds records with named fields; save each field as an array");
  // Python 2 marked its long integers.
  static const std::regex descr("'descr':'([^']*)'[,}]"), order("'fortran_order':(True|False)[,}]"),
      sizes(R"('shape':\(((\d{1,18}L?,)*(\d{1,18}L?)?)\)[,}])");
  std::smatch dtype, isFortran, shape;
  if (text.size() > longestHeader || !std::regex_search(text, dtype, descr) ||
      !std::regex_search(text, isFortran, order) || !std::regex_search(text, shape, sizes))
    return badInput("its .npy header is damaged");
  Expected<StoredType> type = parseDescr(dtype.str(1));
  EVOC_TRY(type);
  StoredArray array{*type, {}, isFortran[1] == "True", data};
  std::istringstream list(shape.str(1));
  for (std::string size; std::getline(list, size, ',');)
    array.shape.push_back(std::stoll(size));
  return array;
}

} // namespace

bool isNpy(std::string_view bytes) { return bytes.starts_with(magic); }

Expected<StoredArray> parseNpy(std::string_view bytes) {
  constexpr size_t lengthStart = magic.size() + 2;
  if (!isNpy(bytes))
    return badInput("it is not in the .npy format");
  if (bytes.size() < lengthStart + 4)
    return badInput("it is cut short in its header");
  unsigned version = static_cast<unsigned char>(bytes[magic.size()]);
  if (version < 1 || version > 3)
    return badInput("it has version {} of the .npy format, and 1 to 3 are known", version);
  size_t lengthBytes = version == 1 ? 2 : 4;
  size_t headerBytes = loadLittleEndian(bytes.substr(lengthStart, lengthBytes));
  bytes.remove_prefix(lengthStart + lengthBytes);
  if (headerBytes > bytes.size())
    return badInput("it is cut short in its header");
  return parseHeader(bytes.substr(0, headerBytes), bytes.substr(headerBytes));
}

} // namespace evoc::inputs
