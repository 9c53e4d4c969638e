#include "config.h"

#include "core/analysis/sut-export.h"

#include "core/analysis/sut-scan.h"
#include "core/formats/numpy/sut-npy-type.h"
#include "core/formats/numpy/sut-npy.h"
#include "core/tensor/sut-convert.h"
#include "core/tensor/sut-views.h"

#include <glib/gi18n-lib.h>

#define MAX_CLIPBOARD_ELEMENTS 1000000

static SutDtype
get_numpy_dtype (SutDtype dtype)
{
  if (sut_npy_type_get_descr (dtype) != NULL && dtype != SUT_DTYPE_BFLOAT16)
    return dtype;
  return sut_dtype_kind (dtype) == SUT_KIND_FLOAT ? SUT_DTYPE_FLOAT32 : SUT_DTYPE_INT8;
}

gboolean
sut_export_npy (SutTensor *tensor, const char *path, SutOutputFlags flags, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) plain = NULL;
  g_autoptr (SutOutput) output = NULL;
  g_autoptr (GString) header = NULL;
  SutSink *sink;

  if (!sut_scan_check (tensor, error))
    return FALSE;
  plain = sut_tensor_cast (tensor, get_numpy_dtype (tensor->dtype));
  header = sut_npy_make_header (plain);
  sut_job_expect (job, sut_scan_measure (plain));
  output = sut_output_begin (path, flags, sut_scan_measure (plain), error);
  sink = output != NULL ? sut_output_create (output, "", error) : NULL;
  return sink != NULL && sut_sink_write (sink, header->str, header->len, error)
         && sut_tensor_write (plain, sink, NULL, job, error) && sut_tensor_verify (plain, job, error)
         && sut_sink_close (sink, error) && sut_output_commit (output, NULL, NULL, error);
}

typedef struct
{
  SutTensor *matrix;
  char separator;
  SutTokenLabels *labels;
  gint64 row, column;
  GString *text;
  SutSink *sink; /* nullable: drains @text */
} Lines;

/* A spreadsheet would take a token such as `=` for a formula, quoted or not. */
static void
append_label (Lines *self)
{
  g_autofree char *label = sut_token_labels_dup (self->labels, self->row);
  g_autoptr (GString) cell = g_string_new (label);

  if (cell->len > 0 && strchr ("=+-@", cell->str[0]) != NULL)
    g_string_prepend_c (cell, '\'');
  g_string_replace (cell, "\"", "\"\"", 0);
  g_string_append_printf (self->text, "\"%s\"%c", cell->str, self->separator);
}

static gboolean
append_elements (const void *data, gint64 size, gpointer user_data, GError **error)
{
  Lines *self = user_data;

  for (gint64 offset = 0; offset < size; offset += sut_dtype_size (self->matrix->dtype))
    {
      g_autofree char *value = sut_convert_to_text (self->matrix->dtype, (const guint8 *) data + offset);

      if (self->column == 0 && self->labels != NULL)
        append_label (self);
      self->column = (self->column + 1) % self->matrix->shape[1];
      self->row += self->column == 0;
      g_string_append (self->text, value);
      g_string_append_c (self->text, self->column == 0 ? '\n' : self->separator);
    }
  if (self->sink == NULL)
    return TRUE;
  if (!sut_sink_write (self->sink, self->text->str, self->text->len, error))
    return FALSE;
  g_string_truncate (self->text, 0);
  return TRUE;
}

static gboolean
write_lines (Lines *self, SutJob *job, GError **error)
{
  sut_job_expect (job, sut_scan_measure (self->matrix));
  return sut_scan_check (self->matrix, error)
         && sut_tensor_stream (self->matrix, append_elements, self, job, error);
}

gboolean
sut_export_csv (SutTensor *matrix, SutTokenLabels *labels, gint64 first_row, const char *path,
                SutOutputFlags flags, SutJob *job, GError **error)
{
  g_autoptr (SutOutput) output = sut_output_begin (path, flags, 0, error);
  g_autoptr (GString) text = g_string_new (NULL);
  Lines lines = { matrix, ',', labels, first_row, .text = text };

  lines.sink = output != NULL ? sut_output_create (output, "", error) : NULL;
  return lines.sink != NULL && write_lines (&lines, job, error) && sut_tensor_verify (matrix, job, error)
         && sut_sink_close (lines.sink, error) && sut_output_commit (output, NULL, NULL, error);
}

char *
sut_export_dup_text (SutTensor *matrix, SutJob *job, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Lines lines = { matrix, '\t', .text = text };

  if (matrix->count > MAX_CLIPBOARD_ELEMENTS)
    return sut_fail_null (
        error, SUT_ERROR_LIMIT,
        _ ("More than a million values are too many to copy. Select fewer, or export them."));
  return write_lines (&lines, job, error) ? g_strndup (text->str, MAX (text->len, 1) - 1) : NULL;
}
