#include "core/model/sut-model.h"

static SutModel *
alloc_model (SutLocation *location, SutCheckpoint *checkpoint)
{
  SutModel *self = g_atomic_rc_box_new0 (SutModel);

  self->location = location;
  self->checkpoint = sut_checkpoint_ref (checkpoint);
  self->side_files = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_side_file_unref);
  self->notes = sut_notes_new ();
  return self;
}

SutModel *
sut_model_new (SutCheckpoint *checkpoint)
{
  SutModel *self = alloc_model (g_atomic_rc_box_new0 (SutLocation), checkpoint);

  sut_notes_extend (self->notes, checkpoint->notes);
  return self;
}

SutModel *
sut_model_derive (SutModel *base, SutCheckpoint *checkpoint)
{
  SutModel *self =
      alloc_model (g_atomic_rc_box_acquire (base->location), checkpoint ? checkpoint : base->checkpoint);

  self->opened = sut_model_ref (sut_model_get_opened (base));
  sut_notes_extend (self->notes, base->notes);
  sut_model_adopt_side_files (self, base);
  return self;
}

/* Returns: whether @name is there. @index is where it is, or belongs. */
static gboolean
find_side_file (SutModel *self, const char *name, guint *index)
{
  guint end = self->side_files->len;

  for (*index = 0; *index < end;)
    {
      guint middle = (*index + end) / 2;
      int order = strcmp (name, ((SutSideFile *) g_ptr_array_index (self->side_files, middle))->name);

      if (order == 0)
        {
          *index = middle;
          return TRUE;
        }
      if (order < 0)
        end = middle;
      else
        *index = middle + 1;
    }
  return FALSE;
}

void
sut_model_set_side_file (SutModel *self, SutSideFile *file)
{
  guint index;
  gboolean replaces = find_side_file (self, file->name, &index);

  g_ptr_array_insert (self->side_files, (int) index, sut_side_file_ref (file));
  if (replaces)
    g_ptr_array_remove_index (self->side_files, index + 1);
}

void
sut_model_remove_side_file (SutModel *self, const char *name)
{
  guint index;

  if (find_side_file (self, name, &index))
    g_ptr_array_remove_index (self->side_files, index);
}

void
sut_model_adopt_side_files (SutModel *self, SutModel *other)
{
  g_ptr_array_set_size (self->side_files, 0);
  for (guint i = 0; i < other->side_files->len; i++)
    g_ptr_array_add (self->side_files, sut_side_file_ref (g_ptr_array_index (other->side_files, i)));
}

SutModel *
sut_model_ref (SutModel *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
location_clear (gpointer data)
{
  SutLocation *location = data;

  g_free (location->path);
  g_free (location->address);
  g_free (location->name);
  g_free (location->folder);
  g_free (location->weights_path);
  g_free (location->tokenizer_folder);
  g_free (location->run_folder);
}

static void
model_clear (gpointer data)
{
  SutModel *self = data;

  g_atomic_rc_box_release_full (self->location, location_clear);
  sut_checkpoint_unref (self->checkpoint);
  g_ptr_array_unref (self->side_files);
  g_ptr_array_unref (self->notes);
  g_clear_pointer (&self->opened, sut_model_unref);
}

void
sut_model_unref (SutModel *self)
{
  g_atomic_rc_box_release_full (self, model_clear);
}

SutSideFile *
sut_model_get_side_file (SutModel *self, const char *name)
{
  guint index;

  return find_side_file (self, name, &index) ? g_ptr_array_index (self->side_files, index) : NULL;
}

SutModel *
sut_model_get_opened (SutModel *self)
{
  return self->opened ? self->opened : self;
}
