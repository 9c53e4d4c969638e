#include "config.h"

#include "core/tokenizers/sut-tokenizer-private.h"

#include <glib/gi18n-lib.h>

/* JSON first: with blank lines around its brace it can pass for a protobuf. */
static const SutTokenizerKind *const kinds[] = {
  &sut_tokenizer_json,
  &sut_tokenizer_sentencepiece,
};

const SutTokenizerKind *
sut_tokenizer_probe (const guint8 *head, gsize size)
{
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i]->probe (head, MIN (size, SUT_TOKENIZER_PROBE_SIZE)))
      return kinds[i];
  return NULL;
}

SutTokenizer *
sut_tokenizer_alloc (const SutTokenizerKind *kind, GBytes *bytes, const char *name)
{
  SutTokenizer *self = g_atomic_rc_box_new0 (SutTokenizer);

  self->kind = kind;
  self->name = g_strdup (name);
  self->bytes = bytes != NULL ? g_bytes_ref (bytes) : NULL;
  self->pieces = sut_pieces_new ();
  return self;
}

SutTokenizer *
sut_tokenizer_read (GBytes *bytes, const char *name, GError **error)
{
  const SutTokenizerKind *kind =
      sut_tokenizer_probe (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
  g_autoptr (SutTokenizer) self = NULL;

  if (kind == NULL)
    return sut_fail_null (
        error, SUT_ERROR_UNSUPPORTED,
        _ ("%s is not a tokenizer that Suture reads. Choose a SentencePiece model or a tokenizer.json."),
        name);

  self = sut_tokenizer_alloc (kind, bytes, name);
  return kind->read (self, error) ? g_steal_pointer (&self) : NULL;
}

SutTokenizer *
sut_tokenizer_ref (SutTokenizer *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear_tokenizer (gpointer data)
{
  SutTokenizer *self = data;

  g_free (self->name);
  g_bytes_unref (self->bytes);
  g_bytes_unref (self->charsmap);
  g_bytes_unref (self->merges_file);
  sut_pieces_unref (self->pieces);
  g_free (self->prefix);
  g_free (self->suffix);
  g_free (self->scores);
  g_clear_pointer (&self->merges, g_array_unref);
  g_clear_pointer (&self->pipeline, sut_json_doc_unref);
  g_free (self->assumed);
  g_free (self->no_encoding);
}

void
sut_tokenizer_unref (SutTokenizer *self)
{
  g_atomic_rc_box_release_full (self, clear_tokenizer);
}
