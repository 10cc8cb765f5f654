// News travels as CBOR, which keeps every byte of a string.
#include "runtime/batch/BatchNews.h"

#include <nlohmann/json.hpp>

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): nlohmann looks these up.
namespace evoc {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Remark, file, line, column, endLine, endColumn, message, hint,
                                   sourceLine, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Error, kind, message, remarks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TensorType, element, shape)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tensor, type, data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExternTally, name, rows, failed, crashed, timedOut, unreadable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunResult, generation, evaluations, seconds, fractionDone,
                                   tracks, firstGeneration, initialEvaluations, stoppedBy,
                                   stateHash, externs)

static void to_json(nlohmann::json &json, const BatchRow &row) {
  json = {{"run", row.run}, {"csv", row.csv}, {"curve", row.curve}};
  if (row.result)
    json["result"] = *row.result;
  else
    json["error"] = row.result.error();
}

static void from_json(const nlohmann::json &json, BatchRow &row) {
  json.at("run").get_to(row.run);
  json.at("csv").get_to(row.csv);
  json.at("curve").get_to(row.curve);
  if (json.contains("result"))
    row.result = json.at("result").get<RunResult>();
  else
    row.result = tl::unexpected(json.at("error").get<Error>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BatchNews, rows, lines, hasBegun, isDone)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

std::string encodeNews(const BatchNews &news) {
  std::string bytes;
  nlohmann::json::to_cbor(news, bytes);
  return bytes;
}

BatchNews decodeNews(const std::string &text) { return nlohmann::json::from_cbor(text); }

} // namespace evoc
