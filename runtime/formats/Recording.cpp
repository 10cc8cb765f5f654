// Formats a recording.
#include "runtime/formats/Recording.h"

#include "runtime/Hash.h"
#include "runtime/formats/ValueText.h"

#include <fmt/format.h>

namespace evoc {
namespace {

std::string describeType(const TensorType &type) {
  return fmt::format(R"("element":"{}","shape":[{}])", nameOf(type.element),
                     fmt::join(type.shape, ","));
}

template <class Info> std::string describeTypes(const std::vector<Info> &infos) {
  std::string text = "{";
  for (const Info &info : infos) {
    appendJsonKey(text, info.name);
    text += '{' + describeType(info.type) + '}';
  }
  return text + '}';
}

} // namespace

std::string recordingHeader(const ProgramInfo &program, uint64_t seed,
                            std::span<const Tensor> params) {
  std::string text =
      fmt::format(R"({{"format":"evoc-recording","version":{},"numerics_version":{},)"
                  R"("source_path":{},"source_hash":{},"seed":{},"precision":{},"defines":{{)",
                  recordingVersion, numericsVersion, jsonString(program.sourcePath),
                  jsonString(program.sourceHash), seed, jsonString(program.precision));
  for (const auto &[name, value] : program.defines) {
    appendJsonKey(text, name);
    text += jsonString(value);
  }
  text += R"(},"params":{)";
  for (size_t i = 0; i < params.size(); ++i) {
    if (program.params[i].isInput)
      continue;
    appendJsonKey(text, program.params[i].name);
    appendJsonValue(text, params[i].type, params[i].data.data());
  }
  text += R"(},"inputs":{)";
  for (size_t i = 0; i < params.size(); ++i) {
    if (!program.params[i].isInput)
      continue;
    appendJsonKey(text, program.params[i].name);
    text += fmt::format(R"({{{},"hash":"{}"}})", describeType(params[i].type),
                        formatHash(hashTensor(params[i])));
  }
  return fmt::format("{}}},\"states\":{},\"tracks\":{}}}\n", text, describeTypes(program.states),
                     describeTypes(program.tracks));
}

void appendRecordingLine(std::string &text, const ProgramInfo &program, uint32_t generation,
                         std::span<const std::byte> slot, std::span<const uint64_t> stateHashes) {
  text += fmt::format(R"({{"generation":{},"tracks":{{)", generation);
  for (const TrackInfo &track : program.tracks) {
    appendJsonKey(text, track.name);
    appendJsonValue(text, track.type, slot.data() + track.offsetBytes);
  }
  text += R"(},"hashes":{)";
  for (size_t i = 0; i < stateHashes.size(); ++i) {
    appendJsonKey(text, program.states[i].name);
    text += jsonString(formatHash(stateHashes[i]));
  }
  text += "}}\n";
}

std::string recordingEnd(uint64_t records, std::string_view stoppedBy) {
  return fmt::format("{{\"end\":true,\"records\":{},\"stopped_by\":{}}}\n", records,
                     jsonString(stoppedBy));
}

} // namespace evoc
