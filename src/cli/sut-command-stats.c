#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-selection.h"
#include "cli/sut-table.h"
#include "core/analysis/sut-locate.h"
#include "core/analysis/sut-norms.h"
#include "core/analysis/sut-stats.h"
#include "core/model/sut-keys.h"

#include <glib/gi18n-lib.h>

#define BINS_PER_BAR 4
#define N_BARS (SUT_HISTOGRAM_BINS / BINS_PER_BAR)

/* @pattern: (nullable). Returns: (transfer container): the entries that hold a tensor with values. */
static GPtrArray *
choose_entries (SutCheckpoint *checkpoint, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) matched = pattern != NULL ? sut_keys_match_tensors (checkpoint, pattern, error)
                                                  : g_ptr_array_ref (checkpoint->entries);
  g_autoptr (GPtrArray) opaque = g_ptr_array_new ();
  GPtrArray *chosen;

  if (matched == NULL)
    return NULL;
  chosen = g_ptr_array_new ();
  for (guint i = 0; i < matched->len; i++)
    {
      SutEntry *entry = matched->pdata[i];

      if (entry->tensor != NULL && sut_tensor_is_opaque (entry->tensor))
        g_ptr_array_add (opaque, (gpointer) entry->path->key);
      else if (entry->tensor != NULL)
        g_ptr_array_add (chosen, entry);
    }

  if (opaque->len > 0)
    {
      g_autofree char *names = sut_notes_list_names (opaque);
      g_autofree char *text =
          g_strdup_printf (_ ("Left out, because their values cannot be read: %s."), names);

      sut_console_note (&(SutNote){ SUT_NOTE_WARNING, text });
    }
  return chosen;
}

/* Where in the whole tensor an extreme lies. */
typedef struct
{
  SutPlace min, max;
} Extremes;

typedef struct
{
  const GPtrArray *entries;
  GPtrArray *tensors; /* of each entry, the part that was selected */
  GArray *selections; /* of SutSelection; empty if nothing was */
  SutStats *stats;
  Extremes *extremes; /* NULL without --locate */
  GPtrArray *norms;   /* of SutNorms; empty without --norms */
} Survey;

static void
survey_clear (Survey *self)
{
  g_ptr_array_unref (self->tensors);
  g_array_unref (self->selections);
  g_free (self->stats);
  g_free (self->extremes);
  g_ptr_array_unref (self->norms);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

static gboolean
select_parts (Survey *self, SutCall *call, GError **error)
{
  for (guint i = 0; i < self->entries->len; i++)
    {
      const SutEntry *entry = self->entries->pdata[i];
      SutSelection selection;

      if (!sut_selection_is_given (call))
        g_ptr_array_add (self->tensors, sut_tensor_ref (entry->tensor));
      else if (entry->tensor->count == 0)
        return sut_fail (error, SUT_ERROR_MISMATCH, _ ("“%s” has no elements."), entry->path->key);
      else if (!sut_selection_read (&selection, call, entry, error))
        return FALSE;
      else
        {
          g_ptr_array_add (self->tensors, sut_selection_take (&selection, entry->tensor));
          g_array_append_val (self->selections, selection);
        }
    }
  return TRUE;
}

static gboolean
locate (Survey *self, guint i, SutJob *job, GError **error)
{
  SutPlace places[SUT_N_LOCATES];

  if (!sut_locate (self->tensors->pdata[i], places, job, error))
    return FALSE;
  for (SutLocate what = SUT_LOCATE_MAX; self->selections->len > 0 && what <= SUT_LOCATE_MIN; what++)
    {
      const SutSelection *selection = &g_array_index (self->selections, SutSelection, i);
      gint64 *index = places[what].index;

      sut_plane_get_index (&selection->plane, selection->region.row + index[0],
                           selection->region.column + index[1], index);
    }
  self->extremes[i] = (Extremes){ places[SUT_LOCATE_MIN], places[SUT_LOCATE_MAX] };
  return TRUE;
}

static gboolean
add_norms (Survey *self, guint i, SutJob *job, GError **error)
{
  g_autoptr (SutTensor) matrix = sut_matrix_new (self->tensors->pdata[i]);
  SutNorms *norms = sut_norms_compute (matrix, job, error);

  if (norms != NULL)
    g_ptr_array_add (self->norms, norms);
  return norms != NULL;
}

static gboolean
compute (Survey *self, SutCall *call, SutJob *job, GError **error)
{
  self->stats = g_new (SutStats, self->entries->len);
  self->extremes = sut_call_has (call, "locate") ? g_new (Extremes, self->entries->len) : NULL;
  if (!select_parts (self, call, error) || !sut_stats_compute_all (self->tensors, self->stats, job, error))
    return FALSE;
  for (guint i = 0; i < self->entries->len; i++)
    if ((self->extremes != NULL && !locate (self, i, job, error))
        || (sut_call_has (call, "norms") && !add_norms (self, i, job, error)))
      return FALSE;
  return TRUE;
}

static void
write_place (SutJsonWriter *json, const char *name, const SutPlace *place, int rank)
{
  if (place->found)
    sut_json_write_ints (json, name, place->index, rank);
  else
    sut_json_write_null (json, name);
}

static void
write_doubles (SutJsonWriter *json, const char *name, const double *values, gint64 count)
{
  sut_json_write_array (json, name);
  for (gint64 i = 0; i < count; i++)
    sut_json_write_double (json, NULL, values[i]);
  sut_json_write_end (json);
}

static void
write_stats (SutJsonWriter *json, const Survey *survey, guint i)
{
  const SutEntry *entry = survey->entries->pdata[i];
  const SutStats *stats = &survey->stats[i];
  const SutNorms *norms = survey->norms->len > 0 ? survey->norms->pdata[i] : NULL;

  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "key", entry->path->key);
  sut_json_write_string (json, "dtype", sut_tensor_get_type_name (entry->tensor));
  sut_json_write_ints (json, "shape", entry->tensor->shape, entry->tensor->rank);
  sut_json_write_int (json, "count", stats->count);
  sut_json_write_double (json, "min", stats->min);
  sut_json_write_double (json, "max", stats->max);
  sut_json_write_double (json, "mean", stats->mean);
  sut_json_write_double (json, "std", stats->deviation);
  sut_json_write_double (json, "norm", stats->norm);
  sut_json_write_int (json, "zeros", stats->zeros);
  sut_json_write_int (json, "nan", stats->nans);
  sut_json_write_int (json, "inf", stats->infinities);
  sut_json_write_ints (json, "histogram", stats->histogram, SUT_HISTOGRAM_BINS);
  if (survey->extremes != NULL)
    {
      write_place (json, "min_at", &survey->extremes[i].min, entry->tensor->rank);
      write_place (json, "max_at", &survey->extremes[i].max, entry->tensor->rank);
    }
  if (norms != NULL)
    {
      write_doubles (json, "row_norms", norms->rows, norms->n_rows);
      write_doubles (json, "column_norms", norms->columns, norms->n_columns);
    }
  sut_json_write_end (json);
}

static void
write_json (SutJsonWriter *json, const Survey *survey)
{
  sut_json_write_object (json, NULL);
  sut_json_write_array (json, "tensors");
  for (guint i = 0; i < survey->entries->len; i++)
    {
      write_stats (json, survey, i);
      sut_console_drain (json);
    }
  sut_json_write_end (json);
  sut_json_write_end (json);
}

/* Returns: (transfer full): the histogram in one line of text; only an empty stretch is blank. */
static char *
draw_histogram (const SutStats *stats)
{
  static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
  const int levels = G_N_ELEMENTS (blocks) - 1;
  gint64 bars[N_BARS] = { 0 }, tallest = 0;
  GString *text = g_string_new (NULL);

  for (int i = 0; i < SUT_HISTOGRAM_BINS; i++)
    {
      bars[i / BINS_PER_BAR] += stats->histogram[i];
      tallest = MAX (tallest, bars[i / BINS_PER_BAR]);
    }
  for (int i = 0; i < N_BARS && stats->min < stats->max; i++)
    g_string_append (text, blocks[(bars[i] * levels + tallest - 1) / tallest]);
  return g_string_free (text, FALSE);
}

/* Left empty for none, so that the column appears only when there is something to see. */
static void
add_count (SutTable *table, gint64 count)
{
  sut_table_take (table, count > 0 ? sut_console_format_count (count) : g_strdup (""));
}

/* @place: (nullable) */
static void
add_place (SutTable *table, const SutPlace *place, int rank)
{
  sut_table_take (table,
                  place != NULL && place->found ? sut_shape_to_text (rank, place->index) : g_strdup (""));
}

static void
add_span (SutTable *table, const double *norms, gint64 count)
{
  double least = G_MAXDOUBLE, most = 0;

  for (gint64 i = 0; i < count; i++)
    {
      least = MIN (least, norms[i]);
      most = MAX (most, norms[i]);
    }
  sut_table_take (table, count > 0 ? g_strdup_printf (_ ("%.4g to %.4g"), least, most) : g_strdup (""));
}

static void
print_table (const Survey *survey)
{
  const GPtrArray *entries = survey->entries;
  const char *headings[] = { _ ("KEY"),    _ ("TYPE"),      _ ("SHAPE"),        _ ("MIN"),
                             _ ("MAX"),    _ ("MEAN"),      _ ("STD"),          _ ("NORM"),
                             _ ("ZEROS"),  "NaN",           _ ("INF"),          _ ("MIN AT"),
                             _ ("MAX AT"), _ ("ROW NORMS"), _ ("COLUMN NORMS"), _ ("HISTOGRAM") };
  g_autoptr (SutTable) table = sut_table_new ("lllrrrrrrrrlllll");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];
      const SutStats *stats = &survey->stats[i];
      const SutNorms *norms = survey->norms->len > 0 ? survey->norms->pdata[i] : &(SutNorms){ 0 };

      sut_table_add (table, entry->path->key);
      sut_table_add (table, sut_tensor_get_type_name (entry->tensor));
      sut_table_take (table, sut_tensor_dup_shape_text (entry->tensor));
      sut_table_add_number (table, stats->min);
      sut_table_add_number (table, stats->max);
      sut_table_add_number (table, stats->mean);
      sut_table_add_number (table, stats->deviation);
      sut_table_add_number (table, stats->norm);
      add_count (table, stats->zeros);
      add_count (table, stats->nans);
      add_count (table, stats->infinities);
      add_place (table, survey->extremes != NULL ? &survey->extremes[i].min : NULL, entry->tensor->rank);
      add_place (table, survey->extremes != NULL ? &survey->extremes[i].max : NULL, entry->tensor->rank);
      add_span (table, norms->rows, norms->n_rows);
      add_span (table, norms->columns, norms->n_columns);
      sut_table_take (table, draw_histogram (stats));
    }
  sut_table_sort (table);
  if (!sut_table_print (table, 0))
    sut_console_line ("%s", _ ("There is no tensor with values."));
}

static SutExit
run (SutCall *call, GError **error)
{
  g_autoptr (SutModel) model = sut_call_open_first (call, sut_call_get_operand (call, 0), error);
  g_autoptr (GPtrArray) entries =
      model != NULL ? choose_entries (model->checkpoint, sut_call_get_operand (call, 1), error) : NULL;
  g_auto (Survey) survey = { entries, g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref),
                             g_array_new (FALSE, FALSE, sizeof (SutSelection)),
                             .norms = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_norms_free) };
  gboolean done;

  if (entries == NULL)
    return SUT_EXIT_ERROR;
  done = compute (&survey, call, sut_progress_begin (_ ("Reading")), error);
  sut_progress_end ();
  if (!done)
    return SUT_EXIT_ERROR;
  if (call->json != NULL)
    write_json (call->json, &survey);
  else
    print_table (&survey);
  return SUT_EXIT_FINE;
}

static const SutCommandOption options[] = {
  { "locate", 0, NULL, N_ ("Also say where the minimum and the maximum lie") },
  { "norms", 0, NULL, N_ ("Also give the norms of rows and columns") },
  SUT_SELECTION_OPTIONS,
  { NULL },
};

const SutCommand sut_command_stats = {
  .name = "stats",
  .synopsis = "PATH [PATTERN]",
  .summary = N_ ("Give exact statistics of every tensor, or of those that match"),
  .details =
      N_ ("The figures are computed in float64 over the finite elements; NaN and infinities are counted "
          "apart. The histogram runs from the minimum to the maximum."),
  .examples = "suture-cli stats t5-small/\n"
              "suture-cli stats model.safetensors '*.layer_norm.weight'\n"
              "suture-cli stats model.pt shared.weight -e 'slice shared.weight 32000:' --json",
  .min_operands = 1,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
