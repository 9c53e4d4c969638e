#include "config.h"

#include "cli/sut-command.h"
#include "cli/sut-console.h"
#include "cli/sut-progress.h"
#include "cli/sut-selection.h"
#include "core/analysis/sut-figure.h"

#include <glib/gi18n-lib.h>

#define MAX_SIDE 4096
/* A picture looks blank if nearly all of its cells keep within this share of the legend. */
#define PALE_SHARE 0.15

typedef struct
{
  const char *path;
  SutOutputFlags flags;
  int width, height;
  int reduction, range;
  int map; /* -1: as suits the values */
  SutHeatmapMode mode;
} Settings;

/* The tensor to draw, and the one to take from it. */
typedef struct
{
  SutModel *model, *other_model; /* the second is NULL without --against */
  SutEntry *entry, *other_entry;
  SutSelection selection;
} Subject;

static void
subject_clear (Subject *self)
{
  g_clear_pointer (&self->model, sut_model_unref);
  g_clear_pointer (&self->other_model, sut_model_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Subject, subject_clear)

static gboolean
parse_size (const char *text, Settings *settings, GError **error)
{
  g_auto (GStrv) sides = g_strsplit (text, "x", -1);
  gint64 width, height;

  if (g_strv_length (sides) != 2 || !g_ascii_string_to_signed (sides[0], 10, 1, MAX_SIDE, &width, NULL)
      || !g_ascii_string_to_signed (sides[1], 10, 1, MAX_SIDE, &height, NULL))
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("“%s” is not a size. Write it like 1000x800, with sides of at most %d."), text,
                     MAX_SIDE);
  settings->width = width;
  settings->height = height;
  return TRUE;
}

static gboolean
read_settings (SutCall *call, Settings *settings, GError **error)
{
  const char *size = sut_call_get (call, "size");

  *settings = (Settings){ sut_call_get (call, "output"),
                          sut_call_get_output_flags (call),
                          1024,
                          800,
                          SUT_REDUCTION_EXTREME,
                          SUT_RANGE_LINEAR,
                          -1,
                          sut_call_has (call, "sample") ? SUT_HEATMAP_SAMPLED : SUT_HEATMAP_EXACT };
  if (settings->path == NULL || *settings->path == '\0')
    return sut_fail (error, SUT_ERROR_USAGE, _ ("Say where to save the picture, with -o FILE.png."));
  if (sut_format_for_suffix (settings->path) != NULL)
    return sut_fail (error, SUT_ERROR_USAGE,
                     _ ("%s is named like a model, but would be a picture. End its name in .png."),
                     settings->path);
  return (size == NULL || parse_size (size, settings, error))
         && sut_call_get_choice (call, "reduce", &settings->reduction, error)
         && sut_call_get_choice (call, "range", &settings->range, error)
         && sut_call_get_choice (call, "colors", &settings->map, error)
         && sut_output_check (settings->path, settings->flags, error);
}

static gboolean
check_shapes (const Subject *subject, GError **error)
{
  g_autofree char *shape = sut_tensor_dup_shape_text (subject->entry->tensor);
  g_autofree char *other_shape = sut_tensor_dup_shape_text (subject->other_entry->tensor);

  if (sut_tensor_same_shape (subject->entry->tensor, subject->other_entry->tensor))
    return TRUE;
  return sut_fail (
      error, SUT_ERROR_MISMATCH,
      _ ("“%s” is %s in %s but %s in %s. Make the first fit with a step such as slice or permute."),
      subject->entry->path->key, shape, subject->model->location->path, other_shape,
      subject->other_model->location->path);
}

static gboolean
open_subject (SutCall *call, Subject *subject, GError **error)
{
  const char *key = sut_call_get_operand (call, 1), *against = sut_call_get (call, "against");

  subject->model = sut_call_open_linked (call, sut_call_get_operand (call, 0), error);
  subject->entry = subject->model != NULL ? sut_selection_find_entry (subject->model, key, error) : NULL;
  if (subject->entry == NULL || !sut_selection_read (&subject->selection, call, subject->entry, error))
    return FALSE;
  if (against == NULL)
    return TRUE;

  subject->other_model = sut_call_open_other (against, error);
  if (subject->other_model == NULL)
    return FALSE;
  if (sut_checkpoint_lookup (subject->other_model->checkpoint, subject->entry->path->key) != NULL)
    key = subject->entry->path->key;
  subject->other_entry = sut_selection_find_entry (subject->other_model, key, error);
  return subject->other_entry != NULL && check_shapes (subject, error);
}

static SutHeatmap *
compute (const Subject *subject, const Settings *settings, SutJob *job, GError **error)
{
  const SutPlane *plane = &subject->selection.plane;
  g_autoptr (SutTensor) own = sut_plane_new_matrix (plane, subject->entry->tensor);
  g_autoptr (SutTensor) other =
      subject->other_entry != NULL ? sut_plane_new_matrix (plane, subject->other_entry->tensor) : NULL;
  g_autoptr (SutTensor) matrix =
      other != NULL ? sut_matrix_new_difference (own, other) : sut_tensor_ref (own);
  g_autoptr (SutHeatmap) heatmap = sut_heatmap_compute (matrix, &subject->selection.region, settings->width,
                                                        settings->height, settings->mode, job, error);

  return heatmap != NULL && (heatmap->sampled || sut_tensor_verify (matrix, job, error))
             ? g_steal_pointer (&heatmap)
             : NULL;
}

static char *
write_subtitle (const Subject *subject, const SutHeatmap *heatmap)
{
  g_autofree char *shape = sut_tensor_dup_shape_text (subject->entry->tensor);
  GString *text = g_string_new (subject->model->location->name);

  if (subject->other_model != NULL)
    g_string_append_printf (text, " − %s  ·  %s", subject->other_model->location->name, shape);
  else
    g_string_append_printf (text, "  ·  %s %s", sut_tensor_get_type_name (subject->entry->tensor), shape);
  if (heatmap->min <= heatmap->max)
    {
      char least[G_ASCII_DTOSTR_BUF_SIZE], most[G_ASCII_DTOSTR_BUF_SIZE];

      g_string_append (text, "  ·  ");
      g_string_append_printf (text, _ ("from %s to %s"),
                              g_ascii_formatd (least, sizeof least, "%.4g", heatmap->min),
                              g_ascii_formatd (most, sizeof most, "%.4g", heatmap->max));
    }
  return g_string_free (text, FALSE);
}

static void
write_json (SutJsonWriter *json, const char *path, const SutFigure *figure, const SutFigureArea *area)
{
  sut_json_write_object (json, NULL);
  sut_json_write_string (json, "path", path);
  sut_json_write_string (json, "key", figure->title);
  sut_json_write_ints (json, "shape", figure->tensor->shape, figure->tensor->rank);
  sut_json_write_ints (json, "matrix",
                       (gint64[]){ figure->heatmap->region.rows, figure->heatmap->region.columns }, 2);
  sut_json_write_ints (json, "cells", (gint64[]){ figure->heatmap->height, figure->heatmap->width }, 2);
  sut_json_write_double (json, "min", figure->heatmap->min);
  sut_json_write_double (json, "max", figure->heatmap->max);
  sut_json_write_bool (json, "has_nan", (figure->heatmap->flags & SUT_CELL_NAN) != 0);
  sut_json_write_bool (json, "has_inf", (figure->heatmap->flags & ~SUT_CELL_NAN) != 0);
  sut_json_write_object (json, "legend");
  sut_json_write_double (json, "low", figure->scale->low);
  sut_json_write_double (json, "high", figure->scale->high);
  sut_json_write_end (json);
  sut_json_write_object (json, "map");
  sut_json_write_int (json, "x", area->x);
  sut_json_write_int (json, "y", area->y);
  sut_json_write_int (json, "width", area->width);
  sut_json_write_int (json, "height", area->height);
  sut_json_write_end (json);
  sut_json_write_end (json);
}

static void
advise_on_range (const SutFigure *figure, SutNotes *notes)
{
  const SutColorScale *scale = figure->scale;
  SutColorScale bulk;

  sut_color_scale_fit (&bulk, &figure->heatmap, 1, scale->reduction, SUT_RANGE_PERCENTILE, FALSE);
  if (scale->knee == 0 && bulk.high - bulk.low < PALE_SHARE * (scale->high - scale->low))
    sut_notes_add (notes, SUT_NOTE_INFO,
                   _ ("A few large values take up most of the colours. To see the rest, add --range symlog "
                      "or --range percentile."));
}

/* @json: (nullable) */
static gboolean
draw (const Subject *subject, const Settings *settings, SutJsonWriter *json, SutNotes *notes, SutJob *job,
      GError **error)
{
  g_autoptr (SutHeatmap) heatmap = compute (subject, settings, job, error);
  g_autofree char *subtitle = heatmap != NULL ? write_subtitle (subject, heatmap) : NULL;
  g_autoptr (GBytes) png = NULL;
  SutColorScale scale;
  SutFigure figure = { subject->entry->path->key, subtitle,         subject->entry->tensor,   heatmap, &scale,
                       settings->width,           settings->height, &subject->selection.plane };
  SutFigureArea area;

  if (heatmap == NULL)
    return FALSE;
  sut_color_scale_fit (&scale, &figure.heatmap, 1, settings->reduction, settings->range, FALSE);
  if (subject->other_entry != NULL)
    sut_color_scale_make_signed (&scale, FALSE);
  if (settings->map >= 0)
    sut_color_scale_set_map (&scale, settings->map);
  advise_on_range (&figure, notes);

  png = sut_figure_render_png (&figure, &area, error);
  if (png == NULL || !sut_job_check (job, error))
    return FALSE;
  if (json != NULL)
    write_json (json, settings->path, &figure, &area);
  return sut_output_save_bytes (settings->path, settings->flags, g_bytes_get_data (png, NULL),
                                g_bytes_get_size (png), error);
}

static SutExit
run (SutCall *call, GError **error)
{
  g_auto (Subject) subject = { 0 };
  g_autoptr (SutNotes) notes = sut_notes_new ();
  Settings settings;
  gboolean done;

  if (!read_settings (call, &settings, error) || !open_subject (call, &subject, error))
    return SUT_EXIT_ERROR;
  done = draw (&subject, &settings, call->json, notes, sut_progress_begin (_ ("Drawing")), error);
  sut_progress_end ();
  if (!done)
    return SUT_EXIT_ERROR;

  sut_console_notes (notes, SUT_NOTE_INFO);
  if (call->json == NULL)
    sut_console_line (_ ("Saved %s"), settings.path);
  return SUT_EXIT_FINE;
}

static const char *const reductions[] = {
  [SUT_REDUCTION_EXTREME] = "extreme",
  [SUT_REDUCTION_MEAN] = "mean",
  [SUT_REDUCTION_MIN] = "min",
  [SUT_REDUCTION_MAX] = "max",
  NULL,
};

static const char *const ranges[] = {
  [SUT_RANGE_LINEAR] = "linear",
  [SUT_RANGE_PERCENTILE] = "percentile",
  [SUT_RANGE_SYMLOG] = "symlog",
  NULL,
};

static const char *const maps[] = {
  [SUT_COLORMAP_MAGNITUDE] = "magnitude",
  [SUT_COLORMAP_SIGNED] = "signed",
  [SUT_COLORMAP_SIGNED_DARK] = "signed-dark",
  [SUT_COLORMAP_GRAY] = "gray",
  NULL,
};

static const SutCommandOption options[] = {
  { "output", 'o', "FILE.png", N_ ("Where to save the picture") },
  { "against", 0, "B", N_ ("Draw the difference from the same key in the model B") },
  { "size", 0, "WxH", N_ ("The most pixels for the map itself; 1024x800 by default") },
  { "reduce", 0, "HOW", N_ ("What a cell shows: extreme (the default), mean, min or max"), reductions },
  { "range", 0, "HOW", N_ ("How colours spread: linear (the default), percentile or symlog"), ranges },
  { "colors", 0, "MAP", N_ ("magnitude, signed, signed-dark or gray; by default as suits the values"), maps },
  SUT_SELECTION_OPTIONS,
  { "sample", 0, NULL, N_ ("Read one row for each row of pixels: quick, but may miss an outlier") },
  { "force", 0, NULL, N_ ("Replace FILE.png if it exists") },
  { NULL },
};

const SutCommand sut_command_heatmap = {
  .name = "heatmap",
  .synopsis = "PATH KEY -o FILE.png [--against B]",
  .summary = N_ ("Draw a tensor, or its difference from another model's, as a picture"),
  .details =
      N_ ("Every element is read. Where a pixel stands for many, it shows the one furthest from zero, so "
          "that an outlier is never averaged away; NaN is magenta and infinity cyan. A tensor of higher "
          "rank is folded into a matrix. KEY may be a pattern that matches one tensor."),
  .examples =
      "suture-cli heatmap t5-small/ shared.weight -o embedding.png\n"
      "suture-cli heatmap finetuned/ '*.0.attention.q_lin.weight' --against base/ -o change.png\n"
      "suture-cli heatmap gpt2/ wpe.weight -e 'slice wpe.weight :128' --range symlog -o positions.png",
  .min_operands = 2,
  .max_operands = 2,
  .opens_model = TRUE,
  .options = options,
  .run = run,
};
