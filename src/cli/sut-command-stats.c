#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-table.h"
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

static SutStats *
compute (const GPtrArray *entries, GError **error)
{
  g_autoptr (GPtrArray) tensors = g_ptr_array_sized_new (entries->len);
  g_autofree SutStats *stats = g_new (SutStats, MAX (1, entries->len));
  gboolean done;

  for (guint i = 0; i < entries->len; i++)
    g_ptr_array_add (tensors, ((SutEntry *) entries->pdata[i])->tensor);
  done = sut_stats_compute_all (tensors, stats, sut_progress_begin (_ ("Reading")), error);
  sut_progress_end ();
  return done ? g_steal_pointer (&stats) : NULL;
}

static void
write_stats (SutJsonWriter *json, const SutEntry *entry, const SutStats *stats)
{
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
  sut_json_write_end (json);
}

static void
write_json (SutJsonWriter *json, const GPtrArray *entries, const SutStats *stats)
{
  sut_json_write_object (json, NULL);
  sut_json_write_array (json, "tensors");
  for (guint i = 0; i < entries->len; i++)
    write_stats (json, entries->pdata[i], &stats[i]);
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

static void
print_table (const GPtrArray *entries, const SutStats *all)
{
  const char *headings[] = { _ ("KEY"), _ ("TYPE"), _ ("SHAPE"), _ ("MIN"), _ ("MAX"), _ ("MEAN"),
                             _ ("STD"), _ ("NORM"), _ ("ZEROS"), "NaN",     _ ("INF"), _ ("HISTOGRAM") };
  g_autoptr (SutTable) table = sut_table_new ("lllrrrrrrrrl");

  sut_table_set_headings (table, headings);
  for (guint i = 0; i < entries->len; i++)
    {
      const SutEntry *entry = entries->pdata[i];
      const SutStats *stats = &all[i];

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
  g_autofree SutStats *stats = entries != NULL ? compute (entries, error) : NULL;

  if (stats == NULL)
    return SUT_EXIT_ERROR;
  if (call->json != NULL)
    write_json (call->json, entries, stats);
  else
    print_table (entries, stats);
  return SUT_EXIT_FINE;
}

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
  .run = run,
};
