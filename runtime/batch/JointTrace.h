// The one trace of all the runs of a batch. Lines reach the file as they come, so that a kill loses
// none and memory holds none; at the end the runs are put in order.
#ifndef EVOC_RUNTIME_BATCH_JOINTTRACE_H
#define EVOC_RUNTIME_BATCH_JOINTTRACE_H

#include "runtime/support/Files.h"

namespace evoc {

class JointTrace {
public:
  static Expected<JointTrace> open(const std::string &path, std::string_view header);

  /// A failure to write shows in `close`.
  void add(size_t run, std::string_view lines);
  Expected<void> close();

private:
  struct Block {
    size_t run;
    uint64_t offsetBytes, bytes;
  };

  JointTrace(std::string path, std::string draftPath, File spool, OutputStream draft)
      : path(std::move(path)), draftPath(std::move(draftPath)), spool(std::move(spool)),
        draft(std::move(draft)) {}

  /// The draft is the file itself; or a temporary one, the spool, if that cannot be read back.
  std::string path, draftPath;
  File spool;
  OutputStream draft;
  std::vector<Block> blocks;
};

} // namespace evoc

#endif
