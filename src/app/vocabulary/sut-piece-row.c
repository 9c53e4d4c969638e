#include "config.h"

#include "app/vocabulary/sut-piece-row.h"

#include "core/analysis/sut-colormap.h"

#include <adwaita.h>
#include <glib/gi18n.h>
#include <math.h>

#define GAP 8
#define DIM 0.6
/* Like the widths below, in digits. */
#define LEAST_PIECE_WIDTH 11
#define MOST_PIECE_WIDTH 36

typedef enum
{
  COLUMN_ID,
  COLUMN_PIECE,
  COLUMN_TYPE,
  COLUMN_SCORE,
  COLUMN_VALUES,
  COLUMN_STATUS,
  N_COLUMNS,
} Column;

static const struct
{
  const char *title;
  double width, xalign;
} columns[N_COLUMNS] = {
  { N_ ("ID"), 5.8, 1 },    { N_ ("Piece"), 0, 0 },  { N_ ("Type"), 6.4, 0 },
  { N_ ("Score"), 5.4, 1 }, { N_ ("Values"), 8, 0 }, { N_ ("Status"), 10.2, 0.5 },
};

struct _SutPieceRow
{
  GtkWidget parent_instance;

  SutPieceSheet *sheet;
  SutStrips *strips;
  gint64 row;
};

G_DEFINE_FINAL_TYPE (SutPieceRow, sut_piece_row, GTK_TYPE_WIDGET)

GdkRGBA
sut_row_status_get_color (SutRowStatus status, SutPen *pen)
{
  static const char *const names[SUT_NO_STATUS + 1] = {
    [SUT_ROW_MOVED] = "accent_color",
    [SUT_ROW_NEW] = "success_color",
    [SUT_ROW_DROPPED] = "warning_color",
  };
  GdkRGBA color = pen->color;

  if (names[status] == NULL)
    color.alpha *= status == SUT_ROW_PADDING ? 0.55F : 0.85F;
  else
    gtk_style_context_lookup_color (gtk_widget_get_style_context (pen->widget), names[status], &color);
  return color;
}

static char *
dup_status (SutPieceRow *self)
{
  const SutSheetRow *entry = &self->sheet->rows[self->row];

  if (entry->status == SUT_NO_STATUS)
    return NULL;
  if (entry->status != SUT_ROW_MOVED)
    return g_strdup (sut_row_status_get_title (entry->status));
  /* Translators: a row that moves, and its id in the other vocabulary. */
  return g_strdup_printf (self->sheet->is_new ? _ ("From %d") : _ ("To %d"), entry->partner);
}

static gboolean
has_column (SutPieceSheet *sheet, Column column)
{
  g_autofree char *score = column == COLUMN_SCORE ? sut_piece_sheet_dup_score (sheet, 0) : NULL;

  if (column == COLUMN_STATUS)
    return sheet->n_rows > 0 && sheet->rows[0].status != SUT_NO_STATUS;
  return column == COLUMN_SCORE ? score != NULL : column != COLUMN_VALUES || sheet->table != NULL;
}

/* A column that is left out gets no width. */
static void
lay_out (SutPieceRow *self, double digit, double *widths)
{
  static const Column by_importance[] = { COLUMN_ID, COLUMN_STATUS, COLUMN_VALUES, COLUMN_TYPE,
                                          COLUMN_SCORE };
  double left = gtk_widget_get_width (GTK_WIDGET (self));

  for (gsize i = 0; i < G_N_ELEMENTS (by_importance); i++)
    {
      Column column = by_importance[i];
      double width = round (columns[column].width * digit);
      gboolean is_vital = column == COLUMN_ID || column == COLUMN_STATUS;

      if (has_column (self->sheet, column) && (is_vital || left - width - GAP >= LEAST_PIECE_WIDTH * digit))
        {
          widths[column] = width;
          left -= width + GAP;
        }
    }
  widths[COLUMN_PIECE] = CLAMP (left, 1, MOST_PIECE_WIDTH * digit);
}

static void
set_font (SutPen *pen, double scale, PangoAttribute *extra)
{
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  pango_attr_list_insert (attributes, pango_attr_scale_new (scale));
  pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum"));
  if (extra != NULL)
    pango_attr_list_insert (attributes, extra);
  pango_layout_set_attributes (pen->layout, attributes);
}

static void
write_in_cell (SutPen *pen, double alpha, const char *text, const graphene_rect_t *cell, double xalign)
{
  if (text == NULL)
    return;
  pango_layout_set_width (pen->layout, (int) (cell->size.width * PANGO_SCALE));
  sut_pen_write (pen, alpha, text, cell->origin.x + cell->size.width * xalign, cell->size.height / 2, xalign,
                 0.5);
}

static void
draw_piece (SutPieceRow *self, SutPen *pen, graphene_rect_t cell)
{
  g_autofree char *text = sut_piece_sheet_dup_text (self->sheet, self->row);
  g_autofree char *gloss = sut_piece_sheet_dup_gloss (self->sheet, self->row);
  float used;

  set_font (pen, 1, pango_attr_family_new ("monospace"));
  write_in_cell (pen, 1, text, &cell, 0);
  if (gloss == NULL)
    return;
  used = (float) sut_pen_measure (pen, text) + GAP;
  cell.origin.x += used;
  cell.size.width -= used;
  if (cell.size.width > 2 * GAP)
    write_in_cell (pen, DIM, gloss, &cell, 0);
}

static void
draw_values (SutPieceRow *self, SutPen *pen, const graphene_rect_t *cell)
{
  const SutStrip *strip = sut_strips_get (self->strips, self->row);
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());
  double width = floor ((cell->size.width + GAP / 2.0) / SUT_STRIP_LENGTH);

  for (guint i = 0; strip != NULL && i < strip->count; i++)
    {
      double value = strip->values[i];
      guint32 color = isnan (value) ? SUT_COLOR_NAN : SUT_COLOR_INFINITY;

      if (isfinite (value))
        color = sut_colormap_get_color (dark ? SUT_COLORMAP_SIGNED_DARK : SUT_COLORMAP_SIGNED,
                                        CLAMP (0.5 + value / self->sheet->range / 2, 0, 1));
      sut_pen_fill_in (pen, color, cell->origin.x + i * width, 6, width, cell->size.height - 12);
    }
}

static void
draw_status (SutPieceRow *self, SutPen *pen, const graphene_rect_t *cell)
{
  g_autofree char *text = dup_status (self);
  GdkRGBA color = sut_row_status_get_color (self->sheet->rows[self->row].status, pen);
  GdkRGBA fill = { color.red, color.green, color.blue, color.alpha * 0.12F };
  graphene_rect_t box;
  GskRoundedRect chip;

  graphene_rect_inset_r (cell, 0, 4, &box);
  gsk_rounded_rect_init_from_rect (&chip, &box, box.size.height / 2);
  gtk_snapshot_push_rounded_clip (pen->snapshot, &chip);
  gtk_snapshot_append_color (pen->snapshot, &fill, &box);
  gtk_snapshot_pop (pen->snapshot);
  set_font (pen, 0.82, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  pango_layout_set_width (pen->layout, (int) (cell->size.width * PANGO_SCALE));
  sut_pen_write_in (pen, &color, text, cell->origin.x + cell->size.width / 2, cell->size.height / 2, 0.5,
                    0.5);
}

static void
draw_cell (SutPieceRow *self, SutPen *pen, Column column, const graphene_rect_t *cell)
{
  g_autofree char *text = NULL;

  if (self->row == SUT_NO_ID)
    text = g_strdup (_ (columns[column].title));
  else if (column == COLUMN_ID)
    text = g_strdup_printf ("%d", (int) self->row);
  else if (column == COLUMN_TYPE)
    text = g_strdup (sut_piece_kind_get_title (self->sheet->rows[self->row].kind));
  else if (column == COLUMN_SCORE)
    text = sut_piece_sheet_dup_score (self->sheet, self->row);
  else if (column == COLUMN_PIECE)
    draw_piece (self, pen, *cell);
  else if (column == COLUMN_VALUES)
    draw_values (self, pen, cell);
  else
    draw_status (self, pen, cell);

  if (text == NULL)
    return;
  set_font (pen, self->row == SUT_NO_ID ? 0.82 : 0.9,
            self->row == SUT_NO_ID ? pango_attr_weight_new (PANGO_WEIGHT_BOLD) : NULL);
  write_in_cell (pen, DIM, text, cell, columns[column].xalign);
}

static void
sut_piece_row_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutPieceRow *self = SUT_PIECE_ROW (widget);
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);
  graphene_rect_t cell = GRAPHENE_RECT_INIT (0, 0, 0, gtk_widget_get_height (widget));
  double widths[N_COLUMNS] = { 0 };

  if (self->sheet == NULL)
    return;
  lay_out (self, sut_pen_measure (&pen, "0000000000") / 10.0, widths);
  pango_layout_set_ellipsize (pen.layout, PANGO_ELLIPSIZE_END);
  /* An Arabic piece starts where the others do. */
  pango_layout_set_auto_dir (pen.layout, FALSE);
  for (Column column = 0; column < N_COLUMNS; column++)
    if (widths[column] > 0)
      {
        cell.size.width = (float) widths[column];
        draw_cell (self, &pen, column, &cell);
        cell.origin.x += cell.size.width + GAP;
      }
}

void
sut_piece_row_set (SutPieceRow *self, SutPieceSheet *sheet, SutStrips *strips, gint64 row)
{
  self->sheet = sheet;
  self->strips = strips;
  self->row = row;
  if (sheet != NULL && row != SUT_NO_ID)
    {
      g_autofree char *text = sut_piece_sheet_dup_text (sheet, row);
      g_autofree char *status = dup_status (self);
      g_autofree char *label = g_strdup_printf ("%d %s %s", (int) row, text, status != NULL ? status : "");

      gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                      g_strchomp (label), -1);
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

gint64
sut_piece_row_get_row (SutPieceRow *self)
{
  return self->row;
}

static void
sut_piece_row_class_init (SutPieceRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = sut_piece_row_snapshot;
  gtk_widget_class_set_css_name (widget_class, "piece");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_LABEL);
}

static void
sut_piece_row_init (SutPieceRow *self)
{
  self->row = SUT_NO_ID;
}
