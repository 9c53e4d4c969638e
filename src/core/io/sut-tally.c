#include "config.h"

#include "core/io/sut-tally.h"

#include <glib/gi18n-lib.h>

/* What each level of a key takes besides its name. */
#define LEVEL_SIZE 8

static const struct
{
  gint64 most;
  gboolean is_size;
  const char *cause;
} limits[] = {
  /* Translators: in this and the next messages, the first %s is a file and the second a number or a size. */
  [SUT_LIMIT_RANK] = { SUT_MAX_RANK, FALSE, N_ ("%s has a tensor with more axes than the limit of %s.") },
  [SUT_LIMIT_NESTING] = { SUT_MAX_NESTING, FALSE, N_ ("%s nests deeper than the limit of %s levels.") },
  [SUT_LIMIT_KEY_LENGTH] = { SUT_MAX_KEY_LENGTH, TRUE, N_ ("%s has a key longer than the limit of %s.") },
  [SUT_LIMIT_KEYS_SIZE] = { SUT_MAX_KEYS_SIZE, TRUE,
                            N_ ("The keys in %s are together longer than the limit of %s.") },
  [SUT_LIMIT_ENTRIES] = { SUT_MAX_ENTRIES, FALSE,
                          N_ ("%s has more tensors or other entries than the limit of %s.") },
  [SUT_LIMIT_NODES] = { SUT_MAX_NODES, FALSE, N_ ("%s has more values than the limit of %s.") },
  [SUT_LIMIT_OPCODES] = { SUT_MAX_OPCODES, FALSE,
                          N_ ("The pickle in %s has more instructions than the limit of %s.") },
  [SUT_LIMIT_SHARDS] = { SUT_MAX_SHARDS, FALSE, N_ ("%s names more shards than the limit of %s.") },
  [SUT_LIMIT_CHUNKS] = { SUT_MAX_CHUNKS, FALSE, N_ ("%s has more chunks than the limit of %s.") },
  [SUT_LIMIT_PIECES] = { SUT_MAX_PIECES, FALSE, N_ ("%s has more pieces than the limit of %s.") },
  [SUT_LIMIT_LINES] = { SUT_MAX_LINES, FALSE, N_ ("%s has more lines than the limit of %s.") },
  [SUT_LIMIT_INDEX_SIZE] = { SUT_MAX_INDEX_SIZE, TRUE,
                             N_ ("The header, index or text in %s is larger than the limit of %s.") },
  [SUT_LIMIT_OCDBT_NODE_SIZE] = { SUT_MAX_OCDBT_NODE_SIZE, TRUE,
                                  N_ ("A node of the index in %s unpacks to more than the limit of %s.") },
  [SUT_LIMIT_GIN_SIZE] = { SUT_MAX_GIN_SIZE, TRUE, N_ ("The gin file %s is larger than the limit of %s.") },
  [SUT_LIMIT_DESCRIPTION_SIZE] = { SUT_MAX_DESCRIPTION_SIZE, TRUE,
                                   N_ ("The description of an array in %s is larger than the limit of %s.") },
  [SUT_LIMIT_REPEATED_ELEMENTS] = { SUT_MAX_REPEATED_ELEMENTS, FALSE,
                                    N_ ("The strides in %s repeat more elements than the limit of %s.") },
  [SUT_LIMIT_ABSENT_ELEMENTS] = { SUT_MAX_ABSENT_ELEMENTS, FALSE,
                                  N_ ("%s has more elements in absent chunks than the limit of %s.") },
};

gboolean
sut_fail_limit (GError **error, SutLimit limit, const char *name)
{
  g_autofree char *most = limits[limit].is_size
                              ? g_format_size_full (limits[limit].most, G_FORMAT_SIZE_IEC_UNITS)
                              : g_strdup_printf ("%'" G_GINT64_FORMAT, limits[limit].most);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
  g_autofree char *cause = g_strdup_printf (_ (limits[limit].cause), name, most);
#pragma GCC diagnostic pop

  /* Translators: %s is a sentence that names a file and a limit. */
  return sut_fail (error, SUT_ERROR_LIMIT,
                   _ ("%s No real model comes near it: check that this is the right file."), cause);
}

gboolean
sut_check_limit (SutLimit limit, guint64 amount, const char *name, GError **error)
{
  return amount <= (guint64) limits[limit].most || sut_fail_limit (error, limit, name);
}

gboolean
sut_tally_add (SutTally *self, guint depth, gint64 key_length, GError **error)
{
  self->keys_size += key_length + (gint64) depth * LEVEL_SIZE;
  return sut_check_limit (SUT_LIMIT_ENTRIES, ++self->entries, self->name, error)
         && sut_check_limit (SUT_LIMIT_KEY_LENGTH, key_length, self->name, error)
         && sut_check_limit (SUT_LIMIT_KEYS_SIZE, self->keys_size, self->name, error);
}
