// Each function takes one version to the next. It uses none of today's types, which may change.
#include "runtime/formats/PlanMigration.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <stdexcept>

namespace evoc {
namespace {
namespace migration {

using Json = nlohmann::json;

Json &listAt(Json &object, const char *key) {
  Json &list = object.at(key);
  if (!list.is_array())
    throw std::invalid_argument(std::string("'") + key + "' in plan.json is not an array");
  return list;
}

namespace version1 {

/// Of a binding, a list of them, or a step that holds either.
void completeBindings(Json &part, int depth = 2) {
  if (part.contains("even_offset_bytes"))
    part.emplace("row_bytes", 0U);
  else if (part.is_structured() && depth > 0)
    for (Json &inner : part)
      completeBindings(inner, depth - 1);
}

void migrateStep(Json &step) {
  completeBindings(step);
  const Json kind = step.at("kind");
  if (kind == "kernel")
    step.emplace("chunk_rows", 0U);
  if (kind == "topk") {
    uint64_t scores = 0;
    for (const Json &segment : listAt(step, "segments"))
      scores += segment.at("bytes").get<uint64_t>() / 4;
    const Json type = step.at("score_type");
    if (type != "f32" && type != "int")
      throw std::invalid_argument("a top-k has scores that are neither f32 nor int");
    const uint64_t isFloat = type == "f32", largest = step.at("largest").get<bool>();
    step["parameters"] = Json::array({scores, step.at("k"), isFloat, largest});
    step["inputs"] = std::move(step.at("segments"));
  } else if (kind == "fronts") {
    step["parameters"] = Json::array({step.at("points"), step.at("objectives"), step.at("enough")});
    step["inputs"] = Json::array({step.at("keys"), step.at("order")});
  } else {
    return;
  }
  step["outputs"] = Json::array({step.at("result")});
  step["kernel"] = kind;
  step["kind"] = "library";
}

/// A join was an entry with the names of its steps.
void migrateCudaCode(Json &code, const Json &steps) {
  Json entries = Json::object(), joins = Json::array();
  for (auto [name, entry] : code.at("entries").get<Json::object_t>()) {
    if (entry.contains("base_blocks"))
      entry["blocks"] = entry.at("base_blocks");
    entry.emplace("takes_bases", false);
    entry.emplace("rows_per_block", 0U);
    entry.emplace("steps", Json::array());
    const Json &names = listAt(entry, "steps");
    if (names.empty()) {
      entries[name] = std::move(entry);
      continue;
    }
    auto hasName = [](const Json &step, const Json &wanted) {
      return step.contains("name") && step.at("name") == wanted;
    };
    const size_t first =
        std::search(steps.begin(), steps.end(), names.begin(), names.end(), hasName) -
        steps.begin();
    entry.update({{"name", name}, {"first_step", first}, {"end_step", first + names.size()}});
    joins.push_back(std::move(entry));
  }
  std::sort(joins.begin(), joins.end(),
            [](const Json &a, const Json &b) { return a.at("first_step") < b.at("first_step"); });
  code["entries"] = std::move(entries);
  code["joins"] = std::move(joins);
}

/// Version 1 had a kind of step for each library kernel, and could leave out fields that were 0 or
/// empty.
void migrate(Json &plan) {
  for (const char *key : {"externs", "read_paths"})
    plan.at("program").emplace(key, Json::array());
  for (const char *key : {"params", "states", "evaluations"})
    completeBindings(plan.at(key));
  for (const char *key : {"initial_steps", "generation_steps"})
    for (Json &step : listAt(plan, key))
      migrateStep(step);
  if (Json &code = plan.at("cuda_code"); !code.is_null())
    migrateCudaCode(code, plan.at("generation_steps"));
}

} // namespace version1

namespace version2 {

/// Version 2 had one schedule for CUDA, and its only library scatter added rows of floats.
void migrate(Json &plan) {
  for (const char *key : {"initial_steps", "generation_steps"}) {
    for (Json &step : listAt(plan, key)) {
      if (step.at("kind") != "library" || step.at("kernel") != "add_rows")
        continue;
      step["kernel"] = "scatter";
      for (unsigned parameter : {1U, 0U, 0U})
        listAt(step, "parameters").push_back(parameter);
    }
  }
  Json &code = plan.at("cuda_code");
  if (code.is_null())
    return;
  for (Json &entry : code.at("entries"))
    entry["way"] = "";
  code.update({{"can_pause", false}, {"variants", Json::array()}, {"whole_run", nullptr}});
}

} // namespace version2
} // namespace migration
} // namespace

void migratePlan(nlohmann::json &plan, int version) {
  if (version < 2)
    migration::version1::migrate(plan);
  if (version < 3)
    migration::version2::migrate(plan);
  // A reader that does not know this field only prints nothing, so it came with no new version.
  plan.at("program").emplace("logs", nlohmann::json::array());
}

} // namespace evoc
