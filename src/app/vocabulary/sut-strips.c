#include "app/vocabulary/sut-strips.h"

#include "app/sut-task.h"

#define MAX_CACHED 8192
/* More than a screen holds. Earlier wishes have scrolled away. */
#define MAX_WANTED 128

struct _SutStrips
{
  GObject parent_instance;

  SutPieceSheet *sheet;
  GHashTable *cache; /* from a row to its SutStrip */
  GArray *wanted;    /* of SutStrip, with only their rows set */
  guint idle;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutStrips, sut_strips, G_TYPE_OBJECT)

typedef struct
{
  SutPieceSheet *sheet;
  GArray *strips;
} Batch;

static void
free_batch (gpointer data)
{
  Batch *batch = data;

  sut_piece_sheet_unref (batch->sheet);
  g_array_unref (batch->strips);
  g_free (batch);
}

static gpointer
read_run (gpointer input, SutJob *job, GError **error)
{
  Batch *batch = input;

  for (guint i = 0; i < batch->strips->len && sut_job_check (job, NULL); i++)
    {
      SutStrip *strip = &g_array_index (batch->strips, SutStrip, i);

      strip->count = sut_piece_sheet_read (batch->sheet, strip->row, strip->values, SUT_STRIP_LENGTH);
    }
  return g_array_ref (batch->strips);
}

/* Rows that are still missing ask again when they are drawn. */
static void
read_done (gpointer owner, gpointer result, const GError *error)
{
  SutStrips *self = owner;
  g_autoptr (GArray) strips = result;

  if (g_hash_table_size (self->cache) > MAX_CACHED)
    g_hash_table_remove_all (self->cache);
  for (guint i = 0; i < strips->len; i++)
    {
      const SutStrip *strip = &g_array_index (strips, SutStrip, i);

      g_hash_table_insert (self->cache, GUINT_TO_POINTER (strip->row), g_memdup2 (strip, sizeof *strip));
    }
  g_signal_emit_by_name (self, "loaded");
}

static const SutTaskType read_task = { read_run, read_done, free_batch, (GDestroyNotify) g_array_unref };

static void
start_cb (gpointer data)
{
  SutStrips *self = data;
  Batch batch = { sut_piece_sheet_ref (self->sheet), self->wanted };

  self->idle = 0;
  self->wanted = g_array_new (FALSE, FALSE, sizeof (SutStrip));
  sut_task_start (&self->task, &read_task, self, g_memdup2 (&batch, sizeof batch));
}

const SutStrip *
sut_strips_get (SutStrips *self, guint row)
{
  const SutStrip *strip = g_hash_table_lookup (self->cache, GUINT_TO_POINTER (row));

  if (strip != NULL || self->task != NULL || !sut_piece_sheet_has_values (self->sheet, row))
    return strip;
  if (self->wanted->len == MAX_WANTED)
    g_array_remove_index (self->wanted, 0);
  g_array_append_vals (self->wanted, &(SutStrip){ .row = row }, 1);
  if (self->idle == 0)
    self->idle = g_idle_add_once (start_cb, self);
  return NULL;
}

static void
sut_strips_finalize (GObject *object)
{
  SutStrips *self = SUT_STRIPS (object);

  sut_task_clear (&self->task);
  g_clear_handle_id (&self->idle, g_source_remove);
  sut_piece_sheet_unref (self->sheet);
  g_hash_table_unref (self->cache);
  g_array_unref (self->wanted);
  G_OBJECT_CLASS (sut_strips_parent_class)->finalize (object);
}

static void
sut_strips_class_init (SutStripsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_strips_finalize;
  g_signal_new ("loaded", SUT_TYPE_STRIPS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_strips_init (SutStrips *self)
{
  self->cache = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  self->wanted = g_array_new (FALSE, FALSE, sizeof (SutStrip));
}

SutStrips *
sut_strips_new (SutPieceSheet *sheet)
{
  SutStrips *self = g_object_new (SUT_TYPE_STRIPS, NULL);

  self->sheet = sut_piece_sheet_ref (sheet);
  return self;
}
