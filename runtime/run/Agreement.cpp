#include "runtime/run/Agreement.h"

#include "runtime/support/Hash.h"

#include <numeric>

namespace evoc {
namespace {

template <class Plain>
Expected<std::vector<Plain>> gatherPlain(Cluster &cluster, const Plain &own) {
  auto parts = cluster.gather({reinterpret_cast<const char *>(&own), sizeof own});
  EVOC_TRY(parts);
  std::vector<Plain> values;
  for (const std::string &part : *parts) {
    if (part.size() != sizeof own)
      return runFailure("the ranks have parted ways: the run is not the same on all of them");
    std::memcpy(&values.emplace_back(), part.data(), sizeof own);
  }
  return values;
}

std::string describeStart(const RunRequest &request) {
  if (!request.resumed)
    return "";
  std::vector<uint64_t> hashes{request.resumed->snapshot.generation};
  std::ranges::transform(request.resumed->snapshot.states, std::back_inserter(hashes), hashTensor);
  return formatHash(combineHashes(hashes));
}

class ShardedExterns final : public ExternHandler {
public:
  ShardedExterns(std::shared_ptr<ExternHandler> inner, std::vector<ExternInfo> infos,
                 Cluster &cluster)
      : inner(std::move(inner)), infos(std::move(infos)), cluster(cluster) {}

  /// Chunks would differ between a rank with a GPU and one without.
  Delivery deliveryOf(uint32_t number) const override {
    return inner->deliveryOf(number) == Delivery::OnDevice ? Delivery::OnDevice : Delivery::Whole;
  }
  std::vector<ExternTally> tallies() const override { return inner->tallies(); }
  void clearTallies() override { inner->clearTallies(); }

  Expected<void> evaluate(const ExternBatch &batch) override {
    const int64_t xBytes = infos[batch.number].x.bytes(), yBytes = infos[batch.number].y.bytes();
    const auto [first, end] = shareOf(cluster, batch.rows);
    ExternBatch own = batch;
    own.firstRow += first;
    own.rows = end - first;
    own.y += first * yBytes;
    own.isShard = true;
    DeviceRows device;
    if (batch.device) {
      device = *batch.device;
      device.x = static_cast<const std::byte *>(device.x) + first * xBytes;
      device.y = static_cast<std::byte *>(device.y) + first * yBytes;
      own.device = &device;
    } else {
      own.x += first * xBytes;
    }
    if (own.rows > 0)
      EVOC_TRY(inner->evaluate(own));
    uint64_t unused = 0;
    return shareRows(cluster, std::span(own.y, own.rows * yBytes),
                     std::span(batch.y, batch.rows * yBytes), unused);
  }

private:
  std::shared_ptr<ExternHandler> inner;
  std::vector<ExternInfo> infos;
  Cluster &cluster;
};

} // namespace

Expected<void> agreeOn(Cluster &cluster, std::string_view own, std::string_view what) {
  Expected<std::vector<std::string>> texts = cluster.gather(own);
  EVOC_TRY(texts);
  for (size_t rank = 1; rank < texts->size(); ++rank)
    if ((*texts)[rank] != texts->front())
      return badInput("ranks 0 and {} differ in {}", rank, what);
  return {};
}

Expected<void> agreeToStart(Cluster &cluster, const ProgramInfo &program,
                            const RunRequest &request) {
  const Settings own = settingsOf(program, request.seed, request.params, request.assignments);
  Expected<std::vector<std::string>> headers = cluster.gather(recordingHeader(own));
  EVOC_TRY(headers);
  std::optional<Settings> first;
  for (size_t rank = 0; rank < headers->size(); ++rank) {
    Expected<Settings> theirs =
        parseRecordingHeader((*headers)[rank], fmt::format("rank {}", rank));
    EVOC_TRY(theirs);
    if (!first)
      first = *theirs;
    if (const std::string changes = listChanges(*first, *theirs); !changes.empty())
      return badInput("the ranks would not make the same run. From rank 0 to rank {}:{}", rank,
                      changes);
  }
  const auto &[generations, evaluations, seconds] = request.budget;
  EVOC_TRY(agreeOn(cluster,
                   fmt::format("{} {} {}", generations.value_or(UINT32_MAX),
                               evaluations.value_or(UINT64_MAX), seconds.value_or(-1)),
                   "their budgets"));
  return agreeOn(cluster, describeStart(request), "the checkpoint that they resume");
}

Expected<Decision> agreeOnNext(Cluster &cluster, Decision own) {
  Expected<std::vector<Decision>> all = gatherPlain(cluster, own);
  EVOC_TRY(all);
  return std::ranges::min(*all, {}, &Decision::generations);
}

Expected<void> addUpTallies(Cluster &cluster, std::vector<ExternTally> &tallies) {
  for (ExternTally &tally : tallies) {
    for (uint64_t *count :
         {&tally.rows, &tally.failed, &tally.crashed, &tally.timedOut, &tally.unreadable}) {
      Expected<std::vector<uint64_t>> all = gatherPlain(cluster, *count);
      EVOC_TRY(all);
      *count = std::reduce(all->begin(), all->end());
    }
  }
  return {};
}

std::shared_ptr<ExternHandler> shardExterns(std::shared_ptr<ExternHandler> inner,
                                            const ProgramInfo &program, Cluster &cluster) {
  return inner ? std::make_shared<ShardedExterns>(std::move(inner), program.externs, cluster)
               : nullptr;
}

} // namespace evoc
