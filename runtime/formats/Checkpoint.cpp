// A zip archive of checkpoint.json and one .npy file for each state and track.
#include "runtime/formats/Checkpoint.h"

#include "runtime/formats/Npz.h"
#include "runtime/formats/SettingsJson.h"
#include "runtime/formats/Zip.h"
#include "runtime/support/FileBytes.h"
#include "runtime/support/Hash.h"

namespace evoc {
namespace {

using Members = std::map<std::string, std::string>;

constexpr const char *headMember = "checkpoint.json", *scoresMember = "initial_scores.bin";
constexpr std::string_view formatName = "evoc-checkpoint";

std::string memberName(std::string_view folder, const Settings::Value &value) {
  return fmt::format("{}/{}.npy", folder, value.name);
}

/// Frees each member as it goes, so that the states are held only once.
std::vector<Tensor> takeTensors(Members &members, std::string_view folder,
                                const std::vector<Settings::Value> &values) {
  std::vector<Tensor> tensors;
  for (const Settings::Value &value : values) {
    const std::string name = memberName(folder, value), header = npyHeader(value.type);
    const std::string contents = std::move(members[name]);
    if (!contents.starts_with(header) ||
        std::cmp_not_equal(contents.size() - header.size(), value.type.bytes()))
      throw std::invalid_argument(fmt::format("{} does not hold {}", name, value.type.toString()));
    std::span bytes = std::as_bytes(std::span(contents)).subspan(header.size());
    if (value.type.element == ElementType::Bool &&
        std::ranges::any_of(bytes, [](std::byte each) { return each > std::byte{1}; }))
      throw std::invalid_argument(fmt::format("{} holds a bool that is neither 0 nor 1", name));
    tensors.push_back({value.type, {bytes.begin(), bytes.end()}});
  }
  return tensors;
}

Expected<Checkpoint> decode(Members members, const std::string &path) {
  if (!members.contains(headMember))
    return badInput("'{}' is not an evoc checkpoint; `evoc run --checkpoint` makes one", path);
  const auto parsed = Json::parse(members[headMember], nullptr, /*allow_exceptions=*/false);
  const StoredJson json(parsed, headMember);
  try {
    json.require(!parsed.is_discarded(), "is not valid JSON");
    EVOC_TRY(checkFormat(json, formatName, checkpointVersion, path, "checkpoint"));
    Checkpoint checkpoint{json.settings()};
    checkpoint.snapshot = {static_cast<uint32_t>(json["generation"].count(INT32_MAX)),
                           json["evaluations"].count(INT64_MAX),
                           takeTensors(members, "states", checkpoint.settings.states)};
    checkpoint.tracks = takeTensors(members, "tracks", checkpoint.settings.tracks);
    checkpoint.hasStopped = json["stopped"].tensor({ElementType::Bool}).numberAt(0) != 0;
    checkpoint.initialScores = std::move(members[scoresMember]);
    return checkpoint;
  } catch (const std::invalid_argument &error) {
    return badInput("'{}' is damaged: {}", path, error.what());
  }
}

} // namespace

Expected<void> writeCheckpoint(Checkpoint checkpoint, const std::string &path) {
  auto &[settings, snapshot, tracks, hasStopped, initialScores] = checkpoint;
  Json head = settingsJson(formatName, checkpointVersion, settings);
  head.update({{"generation", snapshot.generation},
               {"evaluations", snapshot.evaluations},
               {"stopped", hasStopped}});
  std::vector<ZipMember> members{{headMember, printJson(head)}};
  auto addAll = [&](std::string_view folder, const std::vector<Settings::Value> &values,
                    std::vector<Tensor> &tensors) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      canonicalizeNans(tensors[i]);
      members.push_back(
          {memberName(folder, values[i]), npyHeader(values[i].type), tensors[i].data});
    }
  };
  addAll("states", settings.states, snapshot.states);
  addAll("tracks", settings.tracks, tracks);
  if (!initialScores.empty())
    members.push_back({scoresMember, std::move(initialScores)});
  return writeZip(members, path);
}

Expected<Checkpoint> readCheckpoint(const std::string &path) {
  Expected<inputs::FileBytes> file = inputs::FileBytes::open(path);
  if (!file)
    return badInput("cannot read the checkpoint '{}': {}", path, file.error().message);
  if (file->bytes().empty())
    return badInput("the checkpoint '{}' is empty", path);
  if (!file->bytes().starts_with("PK"))
    return decode({}, path);
  Expected<Members> members = unzip(file->bytes());
  if (!members)
    return badInput("'{}' is damaged or cut short: {}", path, members.error().message);
  return decode(std::move(*members), path);
}

} // namespace evoc
