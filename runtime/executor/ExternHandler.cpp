#include "runtime/executor/ExternHandler.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace evoc {

template <class Real> static int64_t countRowsWithNan(const ExternBatch &batch, int64_t columns) {
  int64_t count = 0;
  for (int64_t row = 0; row < batch.rows; ++row)
    count += std::ranges::any_of(
        std::span(reinterpret_cast<const Real *>(batch.y) + row * columns, columns),
        [](Real score) { return std::isnan(score); });
  return count;
}

int64_t countFailedRows(const ExternInfo &info, const ExternBatch &batch) {
  return info.y.element == ElementType::F32
             ? countRowsWithNan<float>(batch, info.y.elementCount())
             : countRowsWithNan<double>(batch, info.y.elementCount());
}

void setScore(const ExternInfo &info, const ExternBatch &batch, int64_t position, double score) {
  if (info.y.element == ElementType::F32)
    reinterpret_cast<float *>(batch.y)[position] = static_cast<float>(score);
  else
    reinterpret_cast<double *>(batch.y)[position] = score;
}

} // namespace evoc
