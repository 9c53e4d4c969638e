#include "core/io/sut-error.h"

G_DEFINE_QUARK (sut_error, sut_error)

gboolean
sut_fail (GError **error, SutError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (SUT_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return FALSE;
}

gpointer
sut_fail_null (GError **error, SutError code, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_propagate_error (error, g_error_new_valist (SUT_ERROR, (int) code, format, arguments));
  va_end (arguments);
  return NULL;
}
