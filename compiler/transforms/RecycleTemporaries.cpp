// Marks the temporaries of which each row of one kernel has a part to itself, and nothing else any.
// Needs the kernels and their buffers final. Guarantees that where a row keeps its part is nobody
// else's concern, so a target may choose.
#include "compiler/transforms/Passes.h"
#include "compiler/transforms/fusion/Probes.h"

using namespace mlir;
using namespace evoc::kernel;

namespace evoc::transforms {

#define GEN_PASS_DEF_RECYCLETEMPORARIESPASS
#include <compiler/transforms/Passes.h.inc>

// A row uses only its own part of what its kernel writes. That part is one stretch of memory
// unless the rows lie along a later axis, which they do only if the first is shorter.
SmallVector<BufferOp> rowTemporariesOf(RowsOp rows, ExternOp reader) {
  SmallVector<BufferOp> buffers;
  for (Value written : BufferUses(rows).written) {
    BufferOp buffer = bufferOf(written);
    if (buffer.getKind() == BufferKind::Temporary && rankOf(buffer) > 0 &&
        shapeOf(buffer)[0] % rows.getCount() == 0 &&
        llvm::all_of(buffer->getUsers(),
                     [&](Operation *user) { return rows->isAncestor(user) || user == reader; }))
      buffers.push_back(buffer);
  }
  return buffers;
}

EVOC_PASS(RecycleTemporariesPass) {
  getOperation().walk([](RowsOp rows) {
    for (BufferOp buffer : rowTemporariesOf(rows))
      buffer.setRecycled(rows.getCount() > 1 && probeNumbersOf(buffer).empty());
  });
}

} // namespace evoc::transforms
