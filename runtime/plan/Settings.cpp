// Collects the settings of a run, and words how two differ.
#include "runtime/plan/Settings.h"

#include "runtime/support/Hash.h"
#include "runtime/support/PlainText.h"
#include "runtime/support/ValueText.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace evoc {
namespace {

namespace fs = std::filesystem;

using Texts = std::map<std::string, std::string>;

template <class Item, class Describe>
Texts textsOf(const std::vector<Item> &items, Describe describe) {
  Texts texts;
  for (const Item &item : items)
    texts[item.name] = describe(item);
  return texts;
}

void addChanges(std::vector<Change> &changes, std::string_view noun, const Texts &before,
                const Texts &after, std::string_view absent) {
  Texts all = before;
  all.insert(after.begin(), after.end());
  for (const auto &[name, unused] : all) {
    const std::string_view old = before.contains(name) ? before.at(name) : absent;
    const std::string_view now = after.contains(name) ? after.at(name) : absent;
    if (old != now)
      changes.push_back({fmt::format("{} {}: {} → {}", noun, name, old, now)});
  }
}

void addSourceChanges(std::vector<Change> &changes, const Settings &before, const Settings &after) {
  const bool matters = before.codeHash != after.codeHash;
  auto add = [&](const std::string &path, std::string_view what) {
    changes.push_back({fmt::format("source {}: {}", path,
                                   matters ? what : "edited, but only in comments or layout"),
                       matters});
  };
  const size_t earlier = changes.size();
  if (before.sourceHash != after.sourceHash)
    add(after.sourcePath, "edited");
  for (const auto &[path, hash] : after.imports)
    if (auto old = before.imports.find(path); old == before.imports.end())
      add(path, "newly imported");
    else if (old->second != hash)
      add(path, "edited");
  for (const auto &[path, hash] : before.imports)
    if (!after.imports.contains(path))
      add(path, "no longer imported");
  if (matters && changes.size() == earlier)
    add(after.sourcePath, "edited");
}

fs::path canonicalFolderOf(const std::string &path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored);
}

} // namespace

Settings settingsOf(const ProgramInfo &program, uint64_t seed, std::span<const Tensor> params,
                    const std::vector<std::string> &assignments) {
  Settings settings{.seed = seed,
                    .sourcePath = program.sourcePath,
                    .sourceHash = program.sourceHash,
                    .codeHash = program.codeHash,
                    .precision = program.precision,
                    .imports = program.imports,
                    .defines = program.defines};
  for (size_t i = 0; i < params.size(); ++i) {
    const ParamInfo &param = program.params[i];
    if (param.isInput) {
      settings.inputs.push_back(
          {param.name, params[i].type, formatHash(hashTensor(params[i])), param.source});
      continue;
    }
    if (param.name == budgetParam && params[i].numberAt(0) == 0)
      continue;
    auto setsIt = [&](const std::string &text) { return text.starts_with(param.name + '='); };
    settings.params.push_back({param.name, "", std::ranges::any_of(assignments, setsIt)});
    appendElement(settings.params.back().value, params[i].type.element, params[i].data.data());
  }
  for (const StateInfo &state : program.states)
    settings.states.push_back({state.name, state.type});
  for (const TrackInfo &track : program.tracks)
    settings.tracks.push_back({track.name, track.type});
  return settings;
}

std::string listChanges(const Settings &before, const Settings &after) {
  std::string listed;
  for (const Change &change : findChanges(before, after))
    if (change.matters)
      listed += "\n  " + printable(change.text);
  return listed;
}

/// Leaves out the values that the others have no namesake of.
static void keepShared(std::vector<Settings::Value> &values,
                       const std::vector<Settings::Value> &others) {
  std::erase_if(values, [&](const Settings::Value &value) {
    return std::ranges::count(others, value.name, &Settings::Value::name) == 0;
  });
}

Expected<void> checkResumable(Settings stored, Settings now, const std::string &path) {
  // With the same code and consts, only the library can have added or dropped a field.
  if (stored.codeHash == now.codeHash && stored.defines == now.defines) {
    for (auto values : {&Settings::states, &Settings::tracks}) {
      keepShared(stored.*values, now.*values);
      keepShared(now.*values, stored.*values);
    }
  }
  if (const std::string changes = listChanges(stored, now); !changes.empty())
    return badInput("'{}' is a checkpoint of another run, made from {}. What has changed since:{}",
                    path, printable(stored.sourcePath), changes);
  return {};
}

std::vector<Change> findChanges(const Settings &before, const Settings &after) {
  std::vector<Change> changes;
  auto addIfChanged = [&](std::string_view label, const auto &old, const auto &now) {
    if (old != now)
      changes.push_back({fmt::format("{}: {} → {}", label, old, now)});
  };
  addSourceChanges(changes, before, after);
  addIfChanged("numerics version", before.numerics, after.numerics);
  addIfChanged("seed", before.seed, after.seed);
  addIfChanged("precision", before.precision, after.precision);
  addChanges(changes, "const", before.defines, after.defines, "as in the source");

  auto addEach = [&](std::string_view noun, auto member, auto describe) {
    addChanges(changes, noun, textsOf(before.*member, describe), textsOf(after.*member, describe),
               "none");
  };
  addEach("param", &Settings::params, [](const Settings::Param &param) { return param.value; });
  addEach("input", &Settings::inputs, [](const Settings::Input &input) {
    return fmt::format("{} with hash {}", input.type.toString(), input.hash);
  });
  auto typeOf = [](const Settings::Value &value) { return value.type.toString(); };
  addEach("state", &Settings::states, typeOf);
  addEach("track", &Settings::tracks, typeOf);
  return changes;
}

std::string inputFromProgram(const std::string &source, const std::string &programPath) {
  if (fs::path(source).is_absolute())
    return source;
  // A key may hold slashes, so it is kept out of the path.
  std::error_code ignored;
  size_t end = source.size();
  while (end != std::string::npos && end > 0 && !fs::exists(source.substr(0, end), ignored))
    end = source.rfind(':', end - 1);
  end = std::min(end, source.size());
  const fs::path file = source.substr(0, end);
  return (canonicalFolderOf(file) / file.filename())
             .lexically_proximate(canonicalFolderOf(programPath))
             .string() +
         source.substr(end);
}

std::string inputFromHere(const std::string &source, const std::string &programPath) {
  const fs::path folder = fs::path(programPath).parent_path();
  // A bundle may be far from its source. Where the folder is, it may be a link, which ".." follows.
  std::error_code ignored;
  return fs::exists(folder, ignored) ? folder / source : (folder / source).lexically_normal();
}

} // namespace evoc
