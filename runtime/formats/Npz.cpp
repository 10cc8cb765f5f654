// Encodes arrays in version 1.0 of NumPy's .npy format.
#include "runtime/formats/Npz.h"

#include "runtime/formats/Zip.h"
#include "runtime/support/Hash.h"

#include <fmt/ranges.h>

#include <cstring>

namespace evoc {
namespace {

std::string dtypeOf(ElementType type) {
  if (type == ElementType::Bool)
    return "|b1";
  if (type == ElementType::BF16)
    return "<u2";
  const bool isInteger = type == ElementType::I32 || type == ElementType::I64;
  return fmt::format("<{}{}", isInteger ? 'i' : 'f', sizeInBytes(type));
}

/// NumPy has no bf16.
Tensor widenBf16(const Tensor &narrow) {
  Tensor wide{{ElementType::F32, narrow.type.shape},
              std::vector<std::byte>(2 * narrow.data.size())};
  for (size_t offset = 0; offset < narrow.data.size(); offset += 2)
    std::memcpy(&wide.data[2 * offset + 2], &narrow.data[offset], 2);
  return wide;
}

} // namespace

std::string npyHeader(const TensorType &type) {
  constexpr std::string_view magicAndVersion("\x93NUMPY\1\0", 8);
  constexpr size_t lengthBytes = 2, alignmentBytes = 64;
  const std::vector<int64_t> &shape = type.shape;
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  dtypeOf(type.element), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  header.append(-(magicAndVersion.size() + lengthBytes + header.size() + 1) % alignmentBytes, ' ');
  header += '\n';

  std::string bytes(magicAndVersion);
  bytes += static_cast<char>(header.size() & 0xff);
  bytes += static_cast<char>(header.size() >> 8);
  return bytes + header;
}

Expected<void> writeNpz(std::vector<NamedTensor> arrays, const std::string &path) {
  std::vector<ZipMember> members;
  members.reserve(arrays.size());
  for (auto &[name, value] : arrays) {
    if (value.type.element == ElementType::BF16)
      value = widenBf16(value);
    canonicalizeNans(value);
    members.push_back({name + ".npy", npyHeader(value.type), value.data});
  }
  return writeZip(members, path);
}

} // namespace evoc
