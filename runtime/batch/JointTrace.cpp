#include "runtime/batch/JointTrace.h"

#include <algorithm>
#include <cstring>
#include <fstream>

namespace evoc {

Expected<JointTrace> JointTrace::open(const std::string &path, std::string_view header) {
  File spool(isWrittenDirectly(path) ? std::tmpfile() : nullptr);
  if (!spool && isWrittenDirectly(path))
    return runFailure("cannot make a temporary file for '{}': {}", path, std::strerror(errno));
  std::string draftPath = spool ? fmt::format("/proc/self/fd/{}", fileno(spool.get())) : path;
  Expected<OutputStream> draft = OutputStream::open(draftPath);
  EVOC_TRY(draft);
  JointTrace trace(path, std::move(draftPath), std::move(spool), std::move(*draft));
  trace.add(0, header);
  return trace;
}

void JointTrace::add(size_t run, std::string_view lines) {
  draft.append(lines);
  std::ignore = draft.flush();
  blocks.push_back(
      {run, blocks.empty() ? 0 : blocks.back().offsetBytes + blocks.back().bytes, lines.size()});
}

Expected<void> JointTrace::close() {
  EVOC_TRY(draft.close());
  if (!spool && std::ranges::is_sorted(blocks, {}, &Block::run))
    return {};
  std::ranges::stable_sort(blocks, {}, &Block::run);
  std::ifstream source(draftPath, std::ios::binary);
  return replaceFile(path, [&](std::FILE *file) -> Expected<void> {
    std::string lines;
    for (const Block &block : blocks) {
      lines.resize(block.bytes);
      if (!source.seekg(static_cast<std::streamoff>(block.offsetBytes))
               .read(lines.data(), std::ssize(lines)) ||
          std::fwrite(lines.data(), 1, lines.size(), file) != lines.size())
        return runFailure("cannot put the runs of '{}' in order: {}", path, std::strerror(errno));
    }
    return {};
  });
}

} // namespace evoc
