// Settings and values in the JSON of recordings and checkpoints.
#ifndef EVOC_RUNTIME_FORMATS_SETTINGSJSON_H
#define EVOC_RUNTIME_FORMATS_SETTINGSJSON_H

#include "runtime/plan/Settings.h"
#include "runtime/support/Error.h"
#include "runtime/support/Json.h"

namespace evoc {

/// An object of the format, its version and the settings.
Json settingsJson(std::string_view format, int version, const Settings &settings);

/// A place in a stored file's JSON. What finds something unfit there throws std::invalid_argument,
/// with the place and the cause.
class StoredJson {
public:
  explicit StoredJson(const Json &json, std::string place = "")
      : json(json), place(std::move(place)) {}

  bool has(const std::string &key) const { return json.is_object() && json.contains(key); }
  StoredJson operator[](const std::string &key) const;
  std::vector<std::pair<std::string, StoredJson>> members() const;
  std::vector<StoredJson> elements() const;

  std::string text() const;
  uint64_t count(uint64_t most = UINT64_MAX) const;
  uint64_t hash() const;
  Tensor tensor(const TensorType &type) const;
  Settings settings() const;

  void require(bool holds, std::string_view complaint) const;

private:
  TensorType type() const;
  void appendElements(Tensor &tensor, size_t axis) const;

  const Json &json;
  std::string place;
};

/// Refuses another format or a newer version. `noun` is what the user calls such a file.
Expected<void> checkFormat(const StoredJson &json, std::string_view format, int version,
                           const std::string &path, std::string_view noun);

} // namespace evoc

#endif
