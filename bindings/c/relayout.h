/* relayout from C99, or from any C++. docs/c.md lists the operations, their
 * options and the fields of their results.
 *
 * Any thread may call any function. All text is UTF-8, and ends with a zero. */

#ifndef RELAYOUT_RELAYOUT_H
#define RELAYOUT_RELAYOUT_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The exit statuses of the `relayout` program. */
typedef enum relayout_status {
  RELAYOUT_OK = 0, /* Done; or proved, where there is something to prove. */
  RELAYOUT_REFUTED = 1,
  RELAYOUT_INVALID = 2,
  RELAYOUT_UNKNOWN = 3
} relayout_status;

/* One whose value is NULL counts as not given. */
typedef struct relayout_option {
  const char *name;
  const char *value;
} relayout_option;

typedef struct relayout_result relayout_result;

/* Free the result with `relayout_free`. It is NULL only if memory ran out; the
 * functions below take that for RELAYOUT_UNKNOWN, with no fields. */
relayout_result *relayout_call(const char *operation,
                               const relayout_option *options, size_t count);
void relayout_free(relayout_result *result);

relayout_status relayout_status_of(const relayout_result *result);
/* The whole result. Like all its text, this lives as long as `result` does. */
const char *relayout_json(const relayout_result *result);

/* One field, by a path such as "cycles" or "findings.0.message". Where there is
 * no such text, number or list, these give NULL, NaN and 0. True is 1. */
const char *relayout_text(const relayout_result *result, const char *path);
double relayout_number(const relayout_result *result, const char *path);
size_t relayout_count(const relayout_result *result, const char *path);

const char *relayout_version(void);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
