// Fuzzes the readers of checkpoints and recordings, and what compares two recordings.
#include "runtime/check/Divergence.h"
#include "runtime/formats/Checkpoint.h"
#include "tests/fuzz/MemoryFile.h"

using namespace evoc;

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const test::MemoryFile file({reinterpret_cast<const char *>(data), size});
  if (Expected<Checkpoint> checkpoint = readCheckpoint(file.path()))
    assert(checkpoint->snapshot.states.size() == checkpoint->settings.states.size());
  if (Expected<Recording> recording = readWholeRecording(file.path())) {
    DivergenceFinder finder(*recording, recording->settings);
    for (const Record &record : recording->records)
      finder.add(record);
    finder.finish(recording->end->stoppedBy);
    assert(!finder.divergence() && findChanges(recording->settings, recording->settings).empty());
  }
  return 0;
}
