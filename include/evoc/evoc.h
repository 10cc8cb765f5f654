/* The C API of evoc's runtime, which runs what `evoc compile` has made. docs/c-api.md is its
   manual.

   No function throws, prints or exits. A bundle may be shared between threads; a run belongs to one
   thread at a time. */
#ifndef EVOC_EVOC_H
#define EVOC_EVOC_H

#include "objective.h"

/* NOLINTBEGIN(readability-identifier-naming, modernize-*, performance-enum-size): this is C. */
#ifdef __cplusplus
extern "C" {
#endif

/* It goes up when something is added. Nothing is ever changed or removed. */
#define EVOC_API_VERSION 2

/* Those of the library that is loaded: its EVOC_API_VERSION, and its release, such as "0.1.0". */
int evoc_api_version(void);
const char *evoc_version(void);

typedef enum evoc_status {
  /* Errors are negative. */
  EVOC_FAILURE = -2,
  EVOC_BAD_INPUT = -1,
  EVOC_OK = 0,
  /* An extern objective that is not bound waits for scores. */
  EVOC_ASKING = 1,
  /* The run has ended itself, as by `stop when`. */
  EVOC_STOPPED = 2,
  EVOC_INTERRUPTED = 3
} evoc_status;

/* The cause of this thread's last error. It lasts until its next. */
const char *evoc_error(void);

typedef struct evoc_bundle evoc_bundle;
typedef struct evoc_run evoc_run;

/* A bundle is executable code: load only those you trust. It may be freed before its runs. */
evoc_status evoc_bundle_load(const char *path, evoc_bundle **bundle);
void evoc_bundle_free(evoc_bundle *bundle);

/* Inputs count as params. An extern has two values: a row of what it takes, and of what it gives.
 */
typedef enum evoc_kind {
  EVOC_PARAM,
  EVOC_STATE,
  EVOC_TRACK,
  EVOC_EXTERN_X,
  EVOC_EXTERN_Y
} evoc_kind;

/* Its pointers last as long as the bundle. */
typedef struct evoc_value {
  const char *name;
  /* An evoc_type. */
  int32_t type;
  int32_t rank;
  const int64_t *shape;
  size_t count;
} evoc_value;

size_t evoc_bundle_count(const evoc_bundle *bundle, evoc_kind kind);
evoc_status evoc_bundle_describe(const evoc_bundle *bundle, evoc_kind kind, size_t index,
                                 evoc_value *value);

/* `target` is "auto", "cpu" or "cuda"; null means "auto". 0 threads means the cores available. */
evoc_status evoc_run_create(const evoc_bundle *bundle, const char *target, int threads,
                            evoc_run **run);
void evoc_run_free(evoc_run *run);

/* A param or an input, for the next start or resume. `type` is the evoc_type of `elements`, which
   are converted; a value that does not fit is refused. */
evoc_status evoc_run_set(evoc_run *run, const char *name, int type, const void *elements,
                         size_t count);
/* `user` comes back in each batch. */
evoc_status evoc_run_bind(evoc_run *run, const char *name, evoc_objective *function, void *user);
/* `code` is as after NAME= in --extern. 0 workers means the cores, and 0 seconds no limit. */
evoc_status evoc_run_bind_code(evoc_run *run, const char *name, const char *code, int workers,
                               double timeout_seconds);

/* From the next start or resume, `function` gets each line that the program prints, with no
   newline. Null means none. Since version 2. */
typedef void evoc_printer(const char *line, void *user);
evoc_status evoc_run_print_to(evoc_run *run, evoc_printer *function, void *user);

/* These two begin a run, or begin again. */
evoc_status evoc_run_start(evoc_run *run, uint64_t seed);
evoc_status evoc_run_resume(evoc_run *run, const char *checkpoint_path);
evoc_status evoc_run_advance(evoc_run *run, uint32_t generations);

/* Gives EVOC_ASKING and the rows that wait for scores; if none do, it runs until some do. The batch
   lasts until evoc_run_tell, which takes the scores from its `y`, and goes on. */
evoc_status evoc_run_ask(evoc_run *run, const evoc_batch **batch);
evoc_status evoc_run_tell(evoc_run *run);

/* Ends the call in progress, or the next. Any thread may call it, and a signal handler too. */
void evoc_run_interrupt(evoc_run *run);

/* Of the last generation that is complete; -1 and 0 before there is one. Any thread may call
   these two. */
int64_t evoc_run_generation(const evoc_run *run);
uint64_t evoc_run_evaluations(const evoc_run *run);
/* A state or a track of that generation. `type` and `count` must be its own. */
evoc_status evoc_run_read(evoc_run *run, evoc_kind kind, const char *name, int type, void *elements,
                          size_t count);
evoc_status evoc_run_checkpoint(evoc_run *run, const char *path);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(readability-identifier-naming, modernize-*, performance-enum-size) */

#endif
