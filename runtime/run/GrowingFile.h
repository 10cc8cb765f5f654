// A trace or a recording: a header and a line for each generation, which a resumed run goes on
// with.
#ifndef EVOC_RUNTIME_RUN_GROWINGFILE_H
#define EVOC_RUNTIME_RUN_GROWINGFILE_H

#include "runtime/support/Files.h"

#include <optional>

namespace evoc {

/// With an empty path it does nothing. Up to `begin`, it leaves the file as it is.
class GrowingFile {
public:
  /// `noun` is "trace" or "recording". `linePrefix` stands before the number of each generation.
  GrowingFile(std::string path, std::string_view noun, std::string_view linePrefix)
      : path(std::move(path)), noun(noun), linePrefix(linePrefix) {}

  /// Gives the line that a file with that header has for the checkpoint's generation; or nothing,
  /// if the header is not this run's.
  using LineFinder = std::function<std::optional<std::string>(std::string_view header)>;

  /// Finds where it goes on after a checkpoint. Refuses a file of another run, and one that would
  /// have a gap.
  Expected<void> resumeAt(uint32_t generation, const LineFinder &findLine);

  const std::string &name() const { return path; }
  bool isWanted() const { return !path.empty(); }
  bool goesOn() const { return kept.bytes > 0; }
  uint64_t generations() const { return kept.generations + addedLines; }

  /// Cuts the file back, and writes the lines so far. Lines past the checkpoint are kept in a copy.
  Expected<void> begin(std::string_view header);
  /// A failure to write shows at the next call of those below.
  void add(std::string_view line);
  Expected<void> flush() { return stream ? stream->flush() : Expected<void>(); }
  Expected<void> sync() { return stream ? stream->sync() : Expected<void>(); }
  /// Removes the copy if the run has written all its lines again.
  Expected<void> close(std::string_view lastLine = {});

  /// Empty if there is none.
  const std::string &copyPath() const { return copy; }

private:
  /// The part of a file up to the checkpoint's line. It has no bytes if the file begins anew.
  struct Kept {
    uint64_t bytes = 0, generations = 0;
    bool leavesLines = false;
  };

  std::optional<uint32_t> generationOf(std::string_view line) const;
  Expected<Kept> findKept(const std::string &file, uint32_t generation,
                          const LineFinder &findLine) const;
  bool holdsAllOf(const std::string &whole, const std::string &part) const;

  std::string path;
  std::string_view noun, linePrefix;
  Kept kept;
  /// Before `begin`, a copy is one that the file is to be taken back from.
  std::string copy, waiting;
  uint64_t addedLines = 0;
  std::optional<OutputStream> stream;
};

} // namespace evoc

#endif
