#include "config.h"

#include "core/model/sut-keys.h"

#include "core/io/sut-spelling.h"

#include <glib/gi18n-lib.h>
#include <string.h>

GPtrArray *
sut_keys_match (SutCheckpoint *checkpoint, const char *const *patterns, GError **error)
{
  g_autofree guint8 *matched = g_new0 (guint8, checkpoint->entries->len + 1);
  GPtrArray *entries;

  for (const char *const *text = patterns; *text; text++)
    {
      g_autoptr (SutPattern) pattern = sut_pattern_new (*text, error);
      gboolean any = FALSE;

      if (!pattern)
        return NULL;
      for (guint i = 0; i < checkpoint->entries->len; i++)
        if (sut_pattern_match (pattern, sut_checkpoint_get (checkpoint, i)->path->key, NULL))
          any = matched[i] = TRUE;
      if (!any)
        {
          sut_keys_fail_unmatched (checkpoint, *text, error);
          return NULL;
        }
    }

  entries = g_ptr_array_new ();
  for (guint i = 0; i < checkpoint->entries->len; i++)
    if (matched[i])
      g_ptr_array_add (entries, sut_checkpoint_get (checkpoint, i));
  return entries;
}

GPtrArray *
sut_keys_match_tensors (SutCheckpoint *checkpoint, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) entries = sut_keys_match (checkpoint, (const char *[]){ pattern, NULL }, error);
  g_autoptr (GPtrArray) tensors = g_ptr_array_new ();

  if (!entries)
    return NULL;
  for (guint i = 0; i < entries->len; i++)
    if (((SutEntry *) entries->pdata[i])->tensor)
      g_ptr_array_add (tensors, entries->pdata[i]);
  if (tensors->len == 0)
    return sut_fail_null (error, SUT_ERROR_NOT_FOUND, _ ("“%s” matches only plain values, and no tensor."),
                          pattern);
  return g_steal_pointer (&tensors);
}

char *
sut_keys_dup_nearest (SutCheckpoint *checkpoint, const char *text)
{
  g_auto (SutSpelling) spelling;
  const char *previous = "";

  sut_spelling_init (&spelling, text);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const char *key = sut_checkpoint_get (checkpoint, i)->path->key;
      gssize end = 0;

      /* The nodes that it shares with the key before it have been offered. */
      while (key[end] && key[end] == previous[end])
        end++;
      for (; key[end]; end++)
        if (sut_is_separator (key[end]))
          sut_spelling_offer (&spelling, key, end);
      sut_spelling_offer (&spelling, key, -1);
      previous = key;
    }
  return g_steal_pointer (&spelling.nearest);
}

/* Returns: (nullable): an entry that @text would match if it did not have to start at the key's start. */
static const SutEntry *
find_deeper_match (SutCheckpoint *checkpoint, const char *text)
{
  g_autofree char *anywhere = g_strconcat ("*.", text, NULL);
  g_autoptr (SutPattern) pattern = sut_pattern_new (anywhere, NULL);

  for (guint i = 0; pattern && i < checkpoint->entries->len; i++)
    if (sut_pattern_match (pattern, sut_checkpoint_get (checkpoint, i)->path->key, NULL))
      return sut_checkpoint_get (checkpoint, i);
  return NULL;
}

gboolean
sut_keys_fail_unmatched (SutCheckpoint *checkpoint, const char *pattern, GError **error)
{
  const SutEntry *deeper = find_deeper_match (checkpoint, pattern);
  g_autofree char *nearest = deeper ? NULL : sut_keys_dup_nearest (checkpoint, pattern);

  if (deeper)
    return sut_fail (
        error, SUT_ERROR_NOT_FOUND,
        _ ("No key matches “%s”. A pattern starts where the key starts: “*.%s” would match “%s”."), pattern,
        pattern, deeper->path->key);
  if (nearest && !g_str_equal (nearest, pattern))
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("No key matches “%s”. Did you mean “%s”?"), pattern,
                     nearest);
  if (checkpoint->entries->len == 0)
    return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("No key matches “%s”: the checkpoint is empty."),
                     pattern);
  return sut_fail (error, SUT_ERROR_NOT_FOUND, _ ("No key matches “%s”. The keys look like “%s”."), pattern,
                   sut_checkpoint_get (checkpoint, 0)->path->key);
}

char *
sut_keys_dup_pattern (SutCheckpoint *checkpoint, const char *key)
{
  g_autofree char *plain = sut_pattern_escape_node (key);
  g_autoptr (SutPattern) pattern = sut_pattern_new (plain, NULL);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const char *other = sut_checkpoint_get (checkpoint, i)->path->key;

      if (sut_pattern_match (pattern, other, NULL) && !g_str_equal (other, key))
        return sut_pattern_escape (key);
    }
  return g_steal_pointer (&plain);
}

char *
sut_keys_list_names (const GPtrArray *entries)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();

  for (guint i = 0; i < entries->len; i++)
    g_ptr_array_add (keys, (gpointer) ((SutEntry *) entries->pdata[i])->path->key);
  return sut_notes_list_names (keys);
}

gboolean
sut_keys_check_readable (const GPtrArray *entries, GError **error)
{
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];

      if (sut_tensor_is_opaque (entry->tensor))
        return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                         _ ("“%s” is of type %s, whose values Suture cannot read."), entry->path->key,
                         sut_tensor_get_type_name (entry->tensor));
    }
  return TRUE;
}

gboolean
sut_keys_next_number (const char *key, SutCapture *number)
{
  for (const char *p = number->start + number->length; *p; p++)
    {
      gsize digits = p == key || strchr ("./_-", p[-1]) ? strspn (p, G_CSET_DIGITS) : 0;

      if (digits > 0 && digits < 10 && (!p[digits] || sut_is_separator (p[digits])))
        {
          *number = (SutCapture){ p, digits };
          return TRUE;
        }
    }
  return FALSE;
}
