#include "config.h"

#include "core/tokenizers/sut-line-reader.h"

#include "core/io/sut-limits.h"
#include "core/io/sut-text.h"
#include "core/tokenizers/sut-characters.h"
#include "core/tokenizers/sut-text-steps.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define CHUNK_SIZE (128 * SUT_KIB)
#define LONG_LINE SUT_MIB
/* A file is no text if more than one in so many of its first bytes is a control character. */
#define BINARY_SHARE 16
#define MIN_BINARY_SIZE 64

struct _SutLineReader
{
  char *path;
  SutJob *job;
  gzFile file; /* zlib passes a file that is not gzipped through */
  gint64 reported;
  gboolean ended;
  gboolean has_lone_returns;    /* its first lines end in CR alone */
  GCharsetConverter *converter; /* nullable */
  GString *raw;                 /* read, but not converted yet */
  GString *text;                /* not handed out yet */
};

static gboolean
fail_system (SutLineReader *self, GError **error)
{
  int code = errno;

  /* Translators: the second %s is the system's reason. */
  return sut_fail (error, code == ENOENT ? SUT_ERROR_NOT_FOUND : SUT_ERROR_IO,
                   _ ("The text in %s cannot be read: %s."), self->path, g_strerror (code));
}

static gboolean
read_raw (SutLineReader *self, GError **error)
{
  gsize before = self->raw->len;
  int size =
      gzread (self->file, g_string_set_size (self->raw, before + CHUNK_SIZE)->str + before, CHUNK_SIZE);
  int status;
  gint64 fresh;

  gzerror (self->file, &status);
  if (status == Z_ERRNO)
    return fail_system (self, error);
  if (status != Z_OK)
    return sut_fail (error, status == Z_BUF_ERROR ? SUT_ERROR_TRUNCATED : SUT_ERROR_DAMAGED,
                     _ ("%s is cut short or damaged: it does not decompress. Copy or download it again."),
                     self->path);

  g_string_truncate (self->raw, before + size);
  self->ended = size < CHUNK_SIZE;
  fresh = MAX (gzoffset (self->file) - self->reported, 0);
  self->reported += fresh;
  return sut_job_advance (self->job, fresh, error);
}

static void
mend_line_ends (SutLineReader *self, gsize from)
{
  for (gsize i = from; self->has_lone_returns && i < self->text->len; i++)
    if (self->text->str[i] == '\r')
      self->text->str[i] = '\n';
}

static gboolean
convert_raw (SutLineReader *self, GError **error)
{
  gsize before = self->text->len, n_read = self->raw->len, n_written = 0, room = 2 * self->raw->len;
  gboolean ok = TRUE;

  if (self->converter == NULL)
    g_string_append_len (self->text, self->raw->str, (gssize) n_read);
  else if (n_read > 0)
    {
      ok = g_converter_convert (G_CONVERTER (self->converter), self->raw->str, self->raw->len,
                                g_string_set_size (self->text, before + room)->str + before, room,
                                G_CONVERTER_NO_FLAGS, &n_read, &n_written, NULL)
           != G_CONVERTER_ERROR;
      g_string_truncate (self->text, before + n_written);
    }
  if (!ok || (self->ended && n_read < self->raw->len))
    return sut_fail (error, SUT_ERROR_DAMAGED,
                     _ ("%s starts as UTF-16, but does not go on so. Save it as UTF-8."), self->path);
  g_string_erase (self->raw, 0, (gssize) n_read);
  mend_line_ends (self, before);
  return TRUE;
}

static gboolean
looks_binary (const GString *text)
{
  gsize n_controls = 0;

  for (gsize i = 0; i < text->len; i++)
    n_controls += (guchar) text->str[i] < ' ' && !sut_character_is_space ((guchar) text->str[i]);
  return text->len >= MIN_BINARY_SIZE && n_controls * BINARY_SHARE > text->len;
}

static gboolean
read_head (SutLineReader *self, GError **error)
{
  const char *encoding;

  if (!read_raw (self, error))
    return FALSE;
  encoding = sut_text_find_wide_encoding (self->raw->str, self->raw->len);
  if (encoding != NULL && (self->converter = g_charset_converter_new ("UTF-8", encoding, error)) == NULL)
    return FALSE;
  if (!convert_raw (self, NULL) || looks_binary (self->text))
    return sut_fail (error, SUT_ERROR_UNSUPPORTED,
                     _ ("%s is not text. Choose a text file or JSON Lines, plain or gzipped."), self->path);
  if (g_str_has_prefix (self->text->str, SUT_UTF8_MARK))
    g_string_erase (self->text, 0, strlen (SUT_UTF8_MARK));
  /* The last CR may be half of a CRLF. */
  self->has_lone_returns = self->text->len > 0 && memchr (self->text->str, '\n', self->text->len) == NULL
                           && memchr (self->text->str, '\r', self->text->len - 1) != NULL;
  mend_line_ends (self, 0);
  return TRUE;
}

SutLineReader *
sut_line_reader_open (const char *path, SutJob *job, GError **error)
{
  g_autoptr (SutLineReader) self = g_new0 (SutLineReader, 1);
  struct stat status;

  self->path = g_strdup (path);
  self->job = job;
  self->raw = g_string_new (NULL);
  self->text = g_string_new (NULL);
  if (stat (path, &status) != 0 || (self->file = gzopen (path, "rbe")) == NULL)
    {
      fail_system (self, error);
      return NULL;
    }
  gzbuffer (self->file, CHUNK_SIZE / 2);
  sut_job_expect (job, status.st_size);
  return read_head (self, error) ? g_steal_pointer (&self) : NULL;
}

void
sut_line_reader_free (SutLineReader *self)
{
  g_clear_pointer (&self->file, gzclose);
  g_clear_object (&self->converter);
  g_string_free (self->raw, TRUE);
  g_string_free (self->text, TRUE);
  g_free (self->path);
  g_free (self);
}

const GString *
sut_line_reader_peek (SutLineReader *self)
{
  return self->text;
}

/* Returns: where to cut a line that is too long: before a space, or at least between two characters. */
static gsize
find_cut (const GString *text)
{
  const char *space = memrchr (text->str + text->len / 2, ' ', text->len - text->len / 2);
  gsize cut = text->len - 1;

  if (space != NULL)
    return space - text->str;
  while (cut > text->len - 4 && (text->str[cut] & 0xC0) == 0x80)
    cut--;
  return cut;
}

gboolean
sut_line_reader_read (SutLineReader *self, gboolean may_cut, GString *block, GError **error)
{
  GString *text = self->text;
  const char *line_end;
  gsize searched = 0, size;

  while ((line_end = memrchr (text->str + searched, '\n', text->len - searched)) == NULL && !self->ended
         && !(may_cut && text->len > LONG_LINE))
    {
      if (sut_text_step_is_runaway (text))
        return sut_fail (error, SUT_ERROR_LIMIT,
                         _ ("%s has a line of over 64 MiB. Break it into shorter lines."), self->path);
      searched = text->len;
      if (!read_raw (self, error) || !convert_raw (self, error))
        return FALSE;
    }

  if (line_end != NULL)
    size = line_end + 1 - text->str;
  else
    size = self->ended ? text->len : find_cut (text);
  g_string_append_len (g_string_truncate (block, 0), text->str, (gssize) size);
  g_string_erase (text, 0, (gssize) size);
  if (line_end == NULL && size > 0)
    g_string_append_c (block, '\n');
  return TRUE;
}

gboolean
sut_block_next_line (const GString *block, gsize *offset, const char **line, gsize *length)
{
  const char *end = memchr (block->str + *offset, '\n', block->len - *offset);

  if (end == NULL)
    return FALSE;
  *line = block->str + *offset;
  *length = end - *line;
  *offset += *length + 1;
  return TRUE;
}
