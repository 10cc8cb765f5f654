// Encodes arrays in version 1.0 of NumPy's .npy format.
#include "runtime/formats/Npz.h"

#include "runtime/Hash.h"
#include "runtime/formats/Zip.h"

#include <fmt/format.h>

namespace evoc {
namespace {

std::string dtypeOf(ElementType type) {
  if (type == ElementType::Bool)
    return "|b1";
  return fmt::format("<{}{}", type == ElementType::F32 ? 'f' : 'i', sizeInBytes(type));
}

std::string encodeArray(Tensor array) {
  constexpr std::string_view magicAndVersion("\x93NUMPY\1\0", 8);
  constexpr size_t lengthBytes = 2, alignmentBytes = 64;
  const std::vector<int64_t> &shape = array.type.shape;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   dtypeOf(array.type.element), fmt::join(shape, ", "),
                                   shape.size() == 1 ? "," : "");
  header.append(-(magicAndVersion.size() + lengthBytes + header.size() + 1) % alignmentBytes, ' ');
  header += '\n';

  std::string bytes(magicAndVersion);
  bytes += static_cast<char>(header.size() & 0xff);
  bytes += static_cast<char>(header.size() >> 8);
  bytes += header;
  canonicalizeNans(array);
  bytes.append(reinterpret_cast<const char *>(array.data.data()), array.data.size());
  return bytes;
}

} // namespace

Expected<void> writeNpz(std::vector<NamedTensor> arrays, const std::string &path) {
  std::vector<ZipMember> members;
  members.reserve(arrays.size());
  for (NamedTensor &array : arrays)
    members.push_back({array.name + ".npy", encodeArray(std::move(array.value))});
  return writeZip(members, path);
}

} // namespace evoc
