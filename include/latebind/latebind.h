/* latebind's C API. Every function is thread-safe and works from static constructors and
 * destructors. Reports, tables and their strings stay valid until the process ends. */
#ifndef LATEBIND_LATEBIND_H
#define LATEBIND_LATEBIND_H

#include <stddef.h>

#include "latebind/linkage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The APIs ---- */

typedef struct latebind_api latebind_api;

LATEBIND_PUBLIC latebind_api* latebind_nccl(void);
LATEBIND_PUBLIC latebind_api* latebind_blas(void);
LATEBIND_PUBLIC latebind_api* latebind_mpi(void);
LATEBIND_PUBLIC latebind_api* latebind_cublas(void);
LATEBIND_PUBLIC latebind_api* latebind_lapack(void);

/* ---- Questions. The first one runs the search. None aborts, warns or calls MPI_Init. ---- */

typedef enum latebind_status {
  LATEBIND_UNAVAILABLE = 0,
  LATEBIND_LOADED = 1,
  LATEBIND_FALLBACK = 2
} latebind_status;

/* What became of one candidate. Later releases may append members, here and in the report. */
typedef struct latebind_attempt {
  const char* path;
  const char* source; /* what led there, such as "LD_LIBRARY_PATH" */
  const char* result; /* "selected", "truncated" ...: see docs/search.md */
  const char* reason;
  const char* fix;
} latebind_attempt;

/* A fact that only some APIs have, such as BLAS's "integer_width" and "threading". */
typedef struct latebind_detail {
  const char* name;
  const char* value;
} latebind_detail;

typedef struct latebind_report {
  latebind_status status;
  int usable;           /* NCCL or cuBLAS can be loaded and not usable, for want of a driver */
  const char* provider; /* these four are "" when unknown, never null */
  const char* version;
  const char* path;
  const char* source;
  const char* summary; /* the verdict in one line */
  const char* text;    /* the verdict and every attempt, for people */
  size_t attempt_count;
  const latebind_attempt* const* attempts;
  size_t detail_count;
  const latebind_detail* details;
} latebind_report;

/* Whether a usable provider serves this API. */
LATEBIND_PUBLIC int latebind_available(latebind_api* api);

/* Whether the provider, or an exact adapter over it, serves every call of `function`. */
LATEBIND_PUBLIC int latebind_has_function(latebind_api* api, const char* function);

/* Never null. */
LATEBIND_PUBLIC const latebind_report* latebind_get_report(latebind_api* api);

/* The value of that detail, or "". */
LATEBIND_PUBLIC const char* latebind_report_detail(const latebind_report* report, const char* name);

/* ---- Loading and settings ---- */

typedef enum latebind_error {
  LATEBIND_OK = 0,
  LATEBIND_ERROR_UNAVAILABLE = 1,
  LATEBIND_ERROR_BAD_ARGUMENT = 2,
  LATEBIND_ERROR_ALREADY_LOADED = 3,
  LATEBIND_ERROR_NO_MEMORY = 4
} latebind_error;

/* Explains the last latebind_error or refused call on this thread; valid until the next one. */
LATEBIND_PUBLIC const char* latebind_last_error(void);

/* Does now what the first call would do. */
LATEBIND_PUBLIC latebind_error latebind_load(latebind_api* api);

/* Settings can be changed until a provider is loaded. After a search that found nothing, changing
 * one makes the next question or call search again. */

/* A list in the syntax of LATEBIND_<API>, which outranks it. */
LATEBIND_PUBLIC latebind_error latebind_set_selection(latebind_api* api, const char* list);

/* A folder or install prefix to search ahead of the environment's. */
LATEBIND_PUBLIC latebind_error latebind_add_folder(latebind_api* api, const char* folder);

/* Passes over providers older than `version`, such as "2.18". */
LATEBIND_PUBLIC latebind_error latebind_set_minimum_version(latebind_api* api, const char* version);

/* Passes over providers for which latebind_has_function would say no. */
LATEBIND_PUBLIC latebind_error latebind_require_function(latebind_api* api, const char* function);

/* ---- Callbacks. They run with no lock held, on any thread, and must not throw. ---- */

typedef enum latebind_log_level {
  LATEBIND_LOG_TRACE = 0,
  LATEBIND_LOG_DEBUG = 1,
  LATEBIND_LOG_INFO = 2,
  LATEBIND_LOG_WARN = 3,
  LATEBIND_LOG_ERROR = 4,
  LATEBIND_LOG_CRITICAL = 5
} latebind_log_level;

typedef void (*latebind_log_callback)(latebind_log_level level, const char* message, void* context);

/* Receives what would go to stderr: warnings and worse, or the level that LATEBIND_LOG names.
 * Null restores stderr. */
LATEBIND_PUBLIC latebind_error latebind_set_log_callback(latebind_log_callback callback,
                                                         void* context);

typedef struct latebind_failure {
  const char* api;
  const char* function;
  const char* message;
} latebind_failure;

typedef void (*latebind_failure_handler)(const latebind_failure* failure, void* context);

/* Handles a call that nothing can serve and that has no error code to return, as in BLAS. If the
 * handler returns, so does the call, with NaN (or index 0) as its value. Its outputs are untouched,
 * but for the `info` of LAPACK.
 * Null restores the default, which logs the message and aborts. */
LATEBIND_PUBLIC latebind_error latebind_set_failure_handler(latebind_failure_handler handler,
                                                            void* context);

#ifdef __cplusplus
}
#endif

#endif
