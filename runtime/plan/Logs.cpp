#include "runtime/plan/Logs.h"

#include <algorithm>

namespace evoc {

int64_t LogInfo::entryElements() const {
  auto elements = static_cast<int64_t>(levels.size());
  for (const Part &part : parts)
    if (part.value && !part.words.empty())
      elements += 2 * part.value->elementCount();
    else if (part.value)
      elements += shownPartOf(*part.value).elementCount() *
                  (part.value->element == ElementType::I64 ? 2 : 1);
  return std::max<int64_t>(elements, 1);
}

TensorType shownPartOf(const TensorType &whole) {
  TensorType shown = whole;
  for (int64_t longest : {16, 6, 4, 2})
    if (shown.elementCount() > mostShownElements)
      for (int64_t &extent : shown.shape)
        extent = std::min(extent, longest);
  return shown;
}

} // namespace evoc
