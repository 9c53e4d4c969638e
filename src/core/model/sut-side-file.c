#include "core/model/sut-side-file.h"
#include "core/io/sut-limits.h"

SutSideFile *
sut_side_file_new (const char *name, SutFile *file)
{
  SutSideFile *self = g_atomic_rc_box_new (SutSideFile);

  *self = (SutSideFile){ .name = g_strdup (name), .file = sut_file_ref (file) };
  return self;
}

SutSideFile *
sut_side_file_new_for_bytes (const char *name, GBytes *bytes)
{
  SutSideFile *self = g_atomic_rc_box_new (SutSideFile);

  *self = (SutSideFile){ .name = g_strdup (name), .bytes = g_bytes_ref (bytes) };
  return self;
}

SutSideFile *
sut_side_file_ref (SutSideFile *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
side_file_clear (gpointer data)
{
  SutSideFile *self = data;

  g_free (self->name);
  g_clear_pointer (&self->file, sut_file_unref);
  g_clear_pointer (&self->bytes, g_bytes_unref);
}

void
sut_side_file_unref (SutSideFile *self)
{
  g_atomic_rc_box_release_full (self, side_file_clear);
}

gint64
sut_side_file_get_size (SutSideFile *self)
{
  return self->file ? sut_file_get_size (self->file) : (gint64) g_bytes_get_size (self->bytes);
}

const char *
sut_side_file_get_label (SutSideFile *self)
{
  return self->file ? sut_file_get_path (self->file) : self->name;
}

GBytes *
sut_side_file_read (SutSideFile *self, GError **error)
{
  return self->file ? sut_file_read_all (self->file, SUT_MAX_INDEX_SIZE, error) : g_bytes_ref (self->bytes);
}

SutJsonDoc *
sut_side_file_read_json (SutSideFile *self, GError **error)
{
  g_autoptr (GBytes) bytes = sut_side_file_read (self, error);

  return bytes ? sut_json_parse_file_bytes (bytes, sut_side_file_get_label (self), error) : NULL;
}
