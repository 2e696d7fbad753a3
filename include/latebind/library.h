/* Late-binds a library of your own choosing. docs/adding-a-library.md has an example.
 *
 * FUNCTIONS is a macro that applies its first argument to each function, and passes its second on:
 *   F(library, result type, name, (named parameters), what a call returns if nothing serves it)
 * The last is left empty for a void function, which then goes to the failure handler. */
#ifndef LATEBIND_LIBRARY_H
#define LATEBIND_LIBRARY_H

#include "latebind/latebind.h"

/* For a header. Declares `<library>_functions`, a table with a member for each function, and
 *   <library>_api()     for the questions and settings of latebind.h
 *   <library>_table()   loads the library; neither the table nor a member is ever null
 * Both are hidden, since another module may list other functions under the same name. */
#define LATEBIND_DECLARE_LIBRARY(library, FUNCTIONS)     \
  typedef struct library##_functions {                   \
    FUNCTIONS(LATEBIND_DETAIL_MEMBER, library)           \
  } library##_functions;                                 \
  LATEBIND_DETAIL_OWN latebind_api* library##_api(void); \
  LATEBIND_DETAIL_OWN const library##_functions* library##_table(void);

/* For one source file. The further arguments are latebind_library's members from `sonames` on. */
/* clang-format off */
#define LATEBIND_DEFINE_LIBRARY(library, FUNCTIONS, ...)                                     \
  _Pragma("GCC diagnostic push")                                                             \
  _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"")                                   \
  _Pragma("GCC diagnostic ignored \"-Wmissing-field-initializers\"")                         \
  FUNCTIONS(LATEBIND_DETAIL_FAILURE, library)                                                \
  static const library##_functions library##_failures = {                                    \
      FUNCTIONS(LATEBIND_DETAIL_ENTRY, library)};                                            \
  static const latebind_library library##_description = {                                    \
      sizeof(latebind_library), #library, FUNCTIONS(LATEBIND_DETAIL_NAME, library),          \
      &library##_failures, __VA_ARGS__};                                                     \
  _Pragma("GCC diagnostic pop")                                                              \
  static latebind_api* library##_handle;                                                     \
  latebind_api* library##_api(void) {                                                        \
    return latebind_define(&library##_description, &library##_handle);                       \
  }                                                                                          \
  const library##_functions* library##_table(void) {                                         \
    const void* table = latebind_get_table(library##_api());                                 \
    return table ? LATEBIND_DETAIL_CAST(const library##_functions*, table)                   \
                 : &library##_failures;                                                      \
  }
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

/* ---- What the macros are made of ---- */

/* Lists are separated by spaces, the most preferred first. The last four members may be null. */
typedef struct latebind_library {
  size_t size;                    /* of this structure, to which members may be added */
  const char* name;               /* "verbs" gives the variable LATEBIND_VERBS */
  const char* functions;          /* in the order of the table */
  const void* failures;           /* a table of what serves a function that the library does not */
  const char* sonames;            /* "libibverbs.so.1" */
  const char* required_functions; /* a file that lacks one is passed over; by default the first */
  const char* how_to_install;     /* the fix in a report that found nothing */
  const char* variables;          /* that name its prefix, as NCCL_HOME does */
  const char* wheels;             /* its folders under site-packages, such as "nvidia/cudnn" */
} latebind_library;

/* Makes the API once, whichever threads ask, and keeps it in `*handle`, which starts as null. The
 * texts are copied. Returns null if the description is faulty: see latebind_last_error. */
LATEBIND_PUBLIC latebind_api* latebind_define(const latebind_library* library,
                                              latebind_api** handle);

/* Loads the library. Null only if `api` is. */
LATEBIND_PUBLIC const void* latebind_get_table(latebind_api* api);

/* Logs, once, why `function` cannot be served. If it cannot return an error, calls the failure
 * handler instead. Leaves the reason in latebind_last_error. */
LATEBIND_PUBLIC void latebind_refuse(latebind_api* api, const char* function, int returns_error);

#ifdef __cplusplus
}
#  define LATEBIND_DETAIL_CAST(type, value) static_cast<type>(value)
#  define LATEBIND_DETAIL_OWN extern "C" __attribute__((visibility("hidden")))
#else
#  define LATEBIND_DETAIL_CAST(type, value) value
#  define LATEBIND_DETAIL_OWN __attribute__((visibility("hidden")))
#endif

/* A name is expanded first, since a vendor's header may rename cuMemAlloc to cuMemAlloc_v2. */
#define LATEBIND_DETAIL_TEXT(name) #name
#define LATEBIND_DETAIL_NAME(library, result, name, ...) LATEBIND_DETAIL_TEXT(name) " "
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define LATEBIND_DETAIL_MEMBER(library, result, name, parameters, ...) result(*name) parameters;
#define LATEBIND_DETAIL_ENTRY(library, result, name, ...) library##_without_##name,
#define LATEBIND_DETAIL_FAILURE(library, result, name, parameters, ...)                     \
  static result library##_without_##name parameters {                                       \
    latebind_refuse(library##_api(), LATEBIND_DETAIL_TEXT(name), sizeof(#__VA_ARGS__) > 1); \
    return __VA_ARGS__;                                                                     \
  }

#endif
