#include "config.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

#include "app/recovery/sut-slot.h"
#include "core/io/sut-output.h"

#define SUFFIX ".recipe"

struct _SutSlot
{
  char *path;
  int lock; /* -1 until it is taken */
};

static char *
dup_folder (void)
{
  return g_build_filename (g_get_user_state_dir (), "suture", "unsaved", NULL);
}

static char *
dup_lock_path (const char *path)
{
  return g_strdup_printf ("%.*s.lock", (int) (strlen (path) - strlen (SUFFIX)), path);
}

SutSlot *
sut_slot_new (const SutUnsaved *unsaved)
{
  SutSlot *self = g_atomic_rc_box_new (SutSlot);
  g_autofree char *folder = dup_folder ();
  g_autofree char *id = g_uuid_string_random ();

  self->path = unsaved != NULL ? g_strdup (unsaved->path) : g_strconcat (folder, "/", id, SUFFIX, NULL);
  self->lock = -1;
  return self;
}

SutSlot *
sut_slot_ref (SutSlot *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
slot_clear (gpointer data)
{
  SutSlot *self = data;

  if (self->lock >= 0)
    close (self->lock);
  g_free (self->path);
}

void
sut_slot_unref (SutSlot *self)
{
  g_atomic_rc_box_release_full (self, slot_clear);
}

static gboolean
fail_writing (const char *path, GError **error)
{
  return sut_fail (error, SUT_ERROR_IO, _ ("%s cannot be written: %s."), path, g_strerror (errno));
}

/* This kind of lock belongs to a descriptor and not to a process, can be tested without taking it, and works
 * over NFS. Where a file system has no locks, the steps are kept all the same. */
static gboolean
take_lock (SutSlot *self, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (self->path);
  g_autofree char *path = dup_lock_path (self->path);
  struct flock lock = { .l_type = F_WRLCK };
  int fd;

  if (g_mkdir_with_parents (folder, 0700) != 0)
    return fail_writing (folder, error);
  if (self->lock >= 0)
    return TRUE;
  fd = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (fd < 0)
    return fail_writing (path, error);
  if (fcntl (fd, F_OFD_SETLK, &lock) != 0 && (errno == EAGAIN || errno == EACCES))
    {
      close (fd);
      return sut_fail (error, SUT_ERROR_EXISTS, _ ("Another window has restored these steps. Go on there."));
    }
  self->lock = fd;
  return TRUE;
}

static gboolean
is_locked (const char *recipe_path)
{
  g_autofree char *path = dup_lock_path (recipe_path);
  int fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct flock lock = { .l_type = F_WRLCK };
  gboolean is_held = fd >= 0 && fcntl (fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

  if (fd >= 0)
    close (fd);
  return is_held;
}

gboolean
sut_slot_write (SutSlot *self, const GString *text, GError **error)
{
  return take_lock (self, error)
         && sut_output_save_bytes (self->path, SUT_OUTPUT_REPLACE, text->str, (gint64) text->len, error);
}

SutUnsaved *
sut_slot_read (SutSlot *self, GError **error)
{
  if (!take_lock (self, error))
    return NULL;
  if (g_file_test (self->path, G_FILE_TEST_EXISTS))
    return sut_unsaved_load (self->path, error);
  sut_slot_remove (self, NULL);
  return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("Another window has saved or discarded these steps."));
}

gboolean
sut_slot_remove (SutSlot *self, GError **error)
{
  g_autofree char *lock_path = dup_lock_path (self->path);

  if (!take_lock (self, error))
    return FALSE;
  if (unlink (self->path) != 0 && errno != ENOENT)
    return fail_writing (self->path, error);
  unlink (lock_path);
  return TRUE;
}

static gboolean
is_same_place (const char *a, const char *b)
{
  g_autofree char *real_a = realpath (a, NULL);
  g_autofree char *real_b = realpath (b, NULL);

  return real_a != NULL && g_strcmp0 (real_a, real_b) == 0;
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  gint64 first = (*(SutUnsaved *const *) a)->time;
  gint64 second = (*(SutUnsaved *const *) b)->time;

  return (first < second) - (first > second);
}

GPtrArray *
sut_slots_list_abandoned (const SutLocation *location)
{
  GPtrArray *list = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_unsaved_unref);
  g_autofree char *folder = dup_folder ();
  g_auto (GStrv) names = sut_file_list_folder (folder, NULL);

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      g_autofree char *path = g_build_filename (folder, names[i], NULL);
      g_autoptr (SutUnsaved) unsaved =
          g_str_has_suffix (path, SUFFIX) && !is_locked (path) ? sut_unsaved_load (path, NULL) : NULL;

      if (unsaved != NULL && unsaved->steps->len > 0
          && (location == NULL || is_same_place (unsaved->model, location->path)
              || is_same_place (unsaved->weights, location->weights_path)))
        g_ptr_array_add (list, g_steal_pointer (&unsaved));
    }
  g_ptr_array_sort (list, compare_times);
  return list;
}
