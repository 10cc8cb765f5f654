// Gives up and takes Python's lock in a way that outlasts the interpreter.
//
// Once Python is exiting, it ends any other thread that asks for the lock, with pthread_exit. That
// unwinds the stack: through destructors, which may not throw, and handlers, which would use Python
// without the lock. So such a thread sleeps instead until the process ends, as from Python 3.14 on.
#ifndef EVOC_PYTHON_GIL_H
#define EVOC_PYTHON_GIL_H

#include <nanobind/nanobind.h>

#include <unistd.h>

namespace evoc {

[[noreturn]] inline void sleepUntilExit() {
  for (;;)
    pause();
}

/// For a call of Python's C API that takes the lock, or runs Python code, which gives it up and
/// takes it again. Being C, it is unwound only by the thread's end.
template <class Call> auto outlastingPython(Call call) {
  try {
    return call();
  } catch (...) {
    sleepUntilExit();
  }
}

class GilReleased {
public:
  GilReleased() : state(PyEval_SaveThread()) {}
  GilReleased(const GilReleased &) = delete;
  GilReleased &operator=(const GilReleased &) = delete;
  ~GilReleased() {
    outlastingPython([&] { PyEval_RestoreThread(state); });
  }

private:
  PyThreadState *state;
};

/// On any thread, also one that Python does not know.
class GilHeld {
public:
  GilHeld() {
    if (!Py_IsInitialized())
      sleepUntilExit();
    state = outlastingPython(PyGILState_Ensure);
  }
  GilHeld(const GilHeld &) = delete;
  GilHeld &operator=(const GilHeld &) = delete;
  // Dropping a thread's state drops its thread-local objects, whose finalisers are Python code.
  ~GilHeld() {
    outlastingPython([&] { PyGILState_Release(state); });
  }

private:
  PyGILState_STATE state;
};

} // namespace evoc

#endif
