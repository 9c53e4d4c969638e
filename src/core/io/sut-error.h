/* The core's errors. A message is a whole translated sentence or two that name the file, the cause and the
 * way out. Text from a file goes in as it is: whoever shows a message escapes it (sut-text.h). */
#pragma once

#include <gio/gio.h>

#define SUT_ERROR (sut_error_quark ())

typedef enum
{
  SUT_ERROR_IO,          /* the system refused */
  SUT_ERROR_NOT_FOUND,   /* a file, a key or a pattern's match is absent */
  SUT_ERROR_EXISTS,      /* saving would replace something */
  SUT_ERROR_CHANGED,     /* an input changed on disk after it was opened */
  SUT_ERROR_TRUNCATED,   /* the file ends too early */
  SUT_ERROR_DAMAGED,     /* the file contradicts its format */
  SUT_ERROR_UNSUPPORTED, /* valid, but Suture or the target format cannot hold it */
  SUT_ERROR_LIMIT,       /* past a bound of sut-limits.h */
  SUT_ERROR_USAGE,       /* a step, pattern or option is written wrongly */
  SUT_ERROR_MISMATCH,    /* a step does not fit the model */
} SutError;

GQuark sut_error_quark (void);

/* Sets @error. Returns: FALSE, so that `return sut_fail (...)` ends a function. */
gboolean sut_fail (GError **error, SutError code, const char *format, ...) G_GNUC_PRINTF (3, 4);
/* The same for functions that return a pointer. Returns: NULL. */
gpointer sut_fail_null (GError **error, SutError code, const char *format, ...) G_GNUC_PRINTF (3, 4);
