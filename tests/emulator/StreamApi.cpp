// Entry points for streams and events.

#include "tests/emulator/Context.h"

using namespace evoc::emulator;

namespace {

/// Pending work is sometimes not ready yet, so a caller must poll, and a polling loop ends.
void query(Context &context, const Clock &point) {
  if (!context.scheduler.hasReached(point) && context.random() % 2)
    fail(CUDA_ERROR_NOT_READY);
  context.waitFor(point);
}

const Clock &recordedPoint(Context &context, CUevent handle) {
  const Event &event = context.events.get(handle);
  Context::forbidCapture(event, CUDA_ERROR_CAPTURED_EVENT);
  return event.clock;
}

} // namespace

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags <= CU_STREAM_NON_BLOCKING, "unknown flags");
    output(stream) =
        context.streams.add({{}, context.scheduler.addQueue(), flags == CU_STREAM_DEFAULT});
  });
}

CUresult cuStreamDestroy(CUstream stream) {
  return withContext([&](Context &context) {
    Context::forbidCapture(context.streams.get(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    context.streams.remove(stream);
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return withContext([&](Context &context) { context.waitForStream(stream); });
}

CUresult cuStreamQuery(CUstream handle) {
  return withContext([&](Context &context) {
    Stream &stream = context.stream(handle);
    Context::forbidCapture(stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    query(context,
          &stream == &context.stream(nullptr) ? context.startOfNewWork(stream) : stream.clock);
  });
}

CUresult cuStreamWaitEvent(CUstream streamHandle, CUevent eventHandle, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags == CU_EVENT_WAIT_DEFAULT, "only the default flags are emulated");
    Stream &stream = context.stream(streamHandle);
    const Event &event = context.events.get(eventHandle);
    if (!event.capture) {
      Context::forbidCapture(stream, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
      stream.clock.join(event.clock);
      return;
    }
    if (event.capture->ended)
      fail(CUDA_ERROR_CAPTURED_EVENT, "the event belongs to a capture that has ended");
    if (&stream == &context.stream(nullptr))
      Context::forbidCapture(event, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (stream.capture != event.capture)
      Context::forbidCapture(stream, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    stream.capture = event.capture;
    stream.lastNodes.insert(event.lastNodes.begin(), event.lastNodes.end());
  });
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  return withContext([&](Context &context) {
    requireValue(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
                 "these flags are not emulated");
    output(event) = context.events.add({{}, !(flags & CU_EVENT_DISABLE_TIMING)});
  });
}

CUresult cuEventDestroy(CUevent event) {
  return withContext([&](Context &context) { context.events.remove(event); });
}

CUresult cuEventRecord(CUevent eventHandle, CUstream streamHandle) {
  return withContext([&](Context &context) {
    Event &event = context.events.get(eventHandle);
    Stream &stream = context.stream(streamHandle);
    auto reading = event.isTimed && !stream.capture ? std::make_shared<uint64_t>() : nullptr;
    if (reading)
      context.submit(streamHandle,
                     {"an event", [&context, reading] { *reading = context.microseconds; }});
    event = {
        {context.startOfNewWork(stream), stream.capture, stream.lastNodes}, event.isTimed, reading};
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return withContext([&](Context &context) { context.waitFor(recordedPoint(context, event)); });
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return withContext([&](Context &context) {
    auto readingOf = [&](CUevent handle) {
      const Event &event = context.events.get(handle);
      if (!event.microseconds)
        fail(CUDA_ERROR_INVALID_HANDLE, "the event is not timed, or was never recorded");
      if (!context.scheduler.hasReached(event.clock))
        fail(CUDA_ERROR_NOT_READY);
      return static_cast<double>(*event.microseconds);
    };
    output(milliseconds) = static_cast<float>((readingOf(end) - readingOf(start)) / 1000);
  });
}

CUresult cuEventQuery(CUevent event) {
  return withContext([&](Context &context) { query(context, recordedPoint(context, event)); });
}
