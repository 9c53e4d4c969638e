#include "core/io/sut-file-log.h"

static _Thread_local GPtrArray *current;

GPtrArray *
sut_file_log_begin (void)
{
  GPtrArray *outer = current;

  current = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_file_unref);
  return outer;
}

GPtrArray *
sut_file_log_end (GPtrArray *outer)
{
  GPtrArray *files = current;

  current = outer;
  return files;
}

void
sut_file_log_add (SutFile *file)
{
  if (current)
    g_ptr_array_add (current, sut_file_ref (file));
}
