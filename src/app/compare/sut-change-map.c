#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/compare/sut-change-map.h"
#include "app/widgets/sut-pen.h"
#include "core/io/sut-text.h"

#define MAX_STACKS 12
#define MAX_LOOSE 24
#define LAYER_WIDTH 28
#define CELL_WIDTH 46
#define CELL_HEIGHT 20
#define STACK_HEIGHT 480
#define ROLE_WIDTH 190
#define LOOSE_WIDTH 250
#define SPACING 14
#define LEGEND_WIDTH 260
#define LEGEND_HEIGHT 10
/* Roles are written at this angle, in degrees, or upright where the columns are too narrow for that. */
#define SLANT 45
#define SINE 0.71

/* A section in the widget. That of the loose tensors is a list, which runs across and then down. */
typedef struct
{
  const SutMapSection *section;
  double title_y, x, y, cell_width, cell_height;
  guint rows, columns;
  int role_width;
  gboolean is_upright;
} Grid;

struct _SutChangeMap
{
  GtkWidget parent_instance;

  const SutDiffTree *comparison;
  SutColorScale scale;
  GArray *grids;
  int line_height;
  guint grid, row, column; /* the keyboard's cursor */
};

G_DEFINE_FINAL_TYPE (SutChangeMap, sut_change_map, GTK_TYPE_WIDGET)

static gboolean
is_list (const SutMapSection *section)
{
  return *section->name == '\0';
}

static guint
pair_at (const Grid *grid, guint row, guint column)
{
  gsize index = (gsize) row * grid->columns + column;

  return index < (gsize) grid->section->layers->len * grid->section->roles->len ? grid->section->cells[index]
                                                                                : SUT_MAP_EMPTY;
}

/* Layout */

static int
measure_roles (SutPen *pen, const SutMapSection *section)
{
  int widest = 0;

  for (guint i = 0; i < MIN (section->roles->len, 64); i++)
    {
      g_autofree char *role = sut_text_printable (g_ptr_array_index (section->roles, i));

      widest = MAX (widest, sut_pen_measure (pen, role));
    }
  return MIN (widest, ROLE_WIDTH);
}

/* Returns: how far apart, across the grid, two roles must start so that they do not overlap. */
static double
get_role_pitch (SutChangeMap *self, const Grid *grid)
{
  return self->line_height * 0.9 / (grid->is_upright ? 1 : SINE);
}

static double
share_width (const Grid *grid, double width)
{
  return MIN (MAX (width - LAYER_WIDTH, 16) / grid->columns, CELL_WIDTH);
}

static Grid
lay_section (SutChangeMap *self, SutPen *pen, const SutMapSection *section, int width, double top)
{
  Grid grid = { section, top, 0, top + self->line_height + 4, .cell_height = CELL_HEIGHT };

  if (is_list (section))
    {
      grid.columns = MAX (width / LOOSE_WIDTH, 1);
      grid.rows = (MIN (section->roles->len, MAX_LOOSE) + grid.columns - 1) / grid.columns;
      grid.cell_width = (double) width / grid.columns;
      return grid;
    }
  grid.role_width = measure_roles (pen, section);
  grid.rows = section->layers->len;
  grid.columns = section->roles->len;
  grid.x = LAYER_WIDTH;
  grid.cell_width = share_width (&grid, width - grid.role_width * SINE * 0.8);
  grid.is_upright = grid.cell_width < get_role_pitch (self, &grid);
  if (grid.is_upright)
    grid.cell_width = share_width (&grid, width - self->line_height / 2.0);
  grid.y += round (grid.role_width * (grid.is_upright ? 1 : SINE)) + self->line_height / 2.0;
  grid.cell_height = MIN ((double) STACK_HEIGHT / grid.rows, CELL_HEIGHT);
  return grid;
}

/* Returns: the height. @grids: (nullable) (out) */
static int
lay_out (SutChangeMap *self, int width, GArray *grids)
{
  g_auto (SutPen) pen = sut_pen_begin (GTK_WIDGET (self), NULL);
  double top;

  pango_layout_get_pixel_size (pen.layout, NULL, &self->line_height);
  top = LEGEND_HEIGHT + self->line_height + SPACING;
  for (guint i = 0; self->comparison != NULL && i < self->comparison->map->len; i++)
    {
      const SutMapSection *section = g_ptr_array_index (self->comparison->map, i);
      Grid grid;

      if (i >= MAX_STACKS && !is_list (section))
        continue;
      grid = lay_section (self, &pen, section, width, top);
      grid.y = round (grid.y);
      top = round (grid.y + grid.rows * grid.cell_height) + SPACING;
      if (grids != NULL)
        g_array_append_val (grids, grid);
    }
  return (int) top - SPACING;
}

static GtkSizeRequestMode
sut_change_map_get_request_mode (GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void
sut_change_map_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                        int *natural, int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL
                            ? LEGEND_WIDTH / 2
                            : lay_out (SUT_CHANGE_MAP (widget), for_size >= 0 ? for_size : G_MAXINT16, NULL);
}

static void
sut_change_map_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  g_array_set_size (SUT_CHANGE_MAP (widget)->grids, 0);
  lay_out (SUT_CHANGE_MAP (widget), width, SUT_CHANGE_MAP (widget)->grids);
}

static graphene_rect_t
get_cell_box (const Grid *grid, guint row, guint column)
{
  double left = floor (column * grid->cell_width), top = floor (row * grid->cell_height);
  double width = is_list (grid->section) ? LAYER_WIDTH : floor ((column + 1) * grid->cell_width) - left;
  double height = floor ((row + 1) * grid->cell_height) - top;

  return GRAPHENE_RECT_INIT (grid->x + left, grid->y + top, MAX (width - (grid->cell_width > 4), 1),
                             MAX (height - (grid->cell_height > 4), 1));
}

/* Drawing */

static void
draw_cell (SutChangeMap *self, SutPen *pen, const graphene_rect_t *box, const SutDiffResult *result)
{
  static const char *const signs[SUT_N_DIFF_STATUSES] = {
    [SUT_DIFF_SHAPE] = "≠", [SUT_DIFF_ONLY_A] = "A", [SUT_DIFF_ONLY_B] = "B", [SUT_DIFF_OPAQUE] = "?"
  };
  const char *sign = signs[result->status];
  double x = box->origin.x, y = box->origin.y, width = box->size.width, height = box->size.height;

  if (result->status == SUT_DIFF_CHANGED)
    sut_pen_fill_in (pen, sut_model_map_get_color (&self->scale, result), x, y, width, height);
  else
    sut_pen_fill (pen,
                  sign != NULL                      ? 0.3
                  : result->status == SUT_DIFF_SAME ? 0.1
                                                    : 0.03,
                  x, y, width, height);
  if (sign != NULL && width >= 9 && height >= 12)
    sut_pen_write (pen, 1, sign, x + width / 2, y + height / 2, 0.5, 0.5);
}

/* Of the cells that share a few pixels, the one with the most to tell is drawn. */
static const SutDiffResult *
pick_result (SutChangeMap *self, const Grid *grid, guint row, guint column, guint down, guint across)
{
  const SutDiffResult *picked = NULL;

  for (guint y = row; y < MIN (row + down, grid->rows); y++)
    for (guint x = column; x < MIN (column + across, grid->columns); x++)
      {
        const SutDiffResult *result = pair_at (grid, y, x) != SUT_MAP_EMPTY
                                          ? sut_diff_get_result (self->comparison->diff, pair_at (grid, y, x))
                                          : NULL;

        if (result != NULL
            && (picked == NULL || sut_result_get_weight (result) > sut_result_get_weight (picked)))
          picked = result;
      }
  return picked;
}

static void
draw_cells (SutChangeMap *self, SutPen *pen, const Grid *grid)
{
  guint down = (guint) ceil (4 / grid->cell_height), across = (guint) ceil (6 / grid->cell_width);

  for (guint row = 0; row < grid->rows; row += down)
    for (guint column = 0; column < grid->columns; column += across)
      {
        const SutDiffResult *result = pick_result (self, grid, row, column, down, across);
        graphene_rect_t box = get_cell_box (grid, row, column);
        graphene_rect_t last =
            get_cell_box (grid, MIN (row + down, grid->rows) - 1, MIN (column + across, grid->columns) - 1);

        graphene_rect_union (&box, &last, &box);
        if (result != NULL)
          draw_cell (self, pen, &box, result);
      }
}

static void
write_name (SutPen *pen, const GPtrArray *names, guint index, double x, double y, double xalign)
{
  g_autofree char *name = sut_text_printable (g_ptr_array_index (names, index));

  sut_pen_write (pen, 0.8, name, x, y, xalign, 0.5);
}

static void
draw_stack_labels (SutChangeMap *self, SutPen *pen, const Grid *grid)
{
  for (guint row = 0; row < grid->rows; row += (guint) ceil (self->line_height / grid->cell_height))
    write_name (pen, grid->section->layers, row, grid->x - 5, grid->y + (row + 0.5) * grid->cell_height, 1);
  for (guint column = 0; column < grid->columns;
       column += (guint) ceil (get_role_pitch (self, grid) / grid->cell_width))
    {
      double x = grid->x + (column + 0.5) * grid->cell_width;
      double room =
          grid->is_upright ? ROLE_WIDTH : MAX ((gtk_widget_get_width (pen->widget) - x) / SINE - 6, 20);

      sut_pen_limit (pen, MIN ((int) room, grid->role_width));
      gtk_snapshot_save (pen->snapshot);
      gtk_snapshot_translate (pen->snapshot, &GRAPHENE_POINT_INIT (x, grid->y - 5));
      gtk_snapshot_rotate (pen->snapshot, grid->is_upright ? -90 : -SLANT);
      write_name (pen, grid->section->roles, column, 0, 0, 0);
      gtk_snapshot_restore (pen->snapshot);
    }
}

static void
draw_list_labels (SutPen *pen, const Grid *grid)
{
  sut_pen_limit (pen, MAX ((int) grid->cell_width - LAYER_WIDTH - SPACING, 1));
  for (guint i = 0; i < MIN (grid->rows * grid->columns, grid->section->roles->len); i++)
    {
      graphene_rect_t box = get_cell_box (grid, i / grid->columns, i % grid->columns);

      write_name (pen, grid->section->roles, i, box.origin.x + LAYER_WIDTH + 5,
                  box.origin.y + box.size.height / 2, 0);
    }
}

static char *
dup_title (const Grid *grid)
{
  guint shown = grid->rows * grid->columns, count = grid->section->roles->len;

  if (!is_list (grid->section))
    return sut_text_printable (grid->section->name);
  return shown < count ? g_strdup_printf (_ ("Other tensors, %u of %u"), shown, count)
                       : g_strdup (_ ("Other tensors"));
}

static void
draw_grid (SutChangeMap *self, SutPen *pen, const Grid *grid)
{
  g_autofree char *title = dup_title (grid);
  g_autoptr (PangoAttrList) bold = pango_attr_list_new ();

  pango_attr_list_insert (bold, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  pango_layout_set_attributes (pen->layout, bold);
  sut_pen_write (pen, 1, title, 0, grid->title_y, 0, 0);
  pango_layout_set_attributes (pen->layout, NULL);
  draw_cells (self, pen, grid);
  if (is_list (grid->section))
    draw_list_labels (pen, grid);
  else
    draw_stack_labels (self, pen, grid);
  sut_pen_limit (pen, -1);
}

static void
draw_legend (SutChangeMap *self, SutPen *pen)
{
  int left = LAYER_WIDTH + SPACING,
      width = MIN (gtk_widget_get_width (pen->widget) - left - SPACING, LEGEND_WIDTH);
  double ticks[5];
  int count = sut_color_scale_get_ticks (&self->scale, ticks, G_N_ELEMENTS (ticks));
  double free_from = sut_pen_measure (pen, sut_diff_status_title (SUT_DIFF_SAME)) + 4;

  sut_pen_fill (pen, 0.1, 0, 0, LAYER_WIDTH, LEGEND_HEIGHT);
  sut_pen_write (pen, 0.7, sut_diff_status_title (SUT_DIFF_SAME), 0, LEGEND_HEIGHT + 2, 0, 0);
  if (self->comparison->tallies[SUT_OUTLINE_ROOT].counts[SUT_DIFF_CHANGED] == 0)
    return;
  for (int i = 0; i < width; i++)
    sut_pen_fill_in (pen, sut_colormap_get_color (self->scale.map, (i + 0.5) / width), left + i, 0, 1,
                     LEGEND_HEIGHT);
  sut_pen_write (pen, 0.7, _ ("Relative L2"), left + width + 8, LEGEND_HEIGHT / 2.0, 0, 0.5);
  for (int i = 0; i < count; i++)
    {
      g_autofree char *text = g_strdup_printf ("%g", ticks[i]);
      double x = left + sut_color_scale_get_position (&self->scale, ticks[i]) * width;
      double half = sut_pen_measure (pen, text) / 2.0;

      if (x - half < free_from)
        continue;
      sut_pen_write (pen, 0.7, text, x, LEGEND_HEIGHT + 2, 0.5, 0);
      free_from = x + half + 4;
    }
}

static void
sut_change_map_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutChangeMap *self = SUT_CHANGE_MAP (widget);
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);
  graphene_rect_t box;

  if (self->grids->len == 0)
    return;
  draw_legend (self, &pen);
  for (guint i = 0; i < self->grids->len; i++)
    draw_grid (self, &pen, &g_array_index (self->grids, Grid, i));
  box = get_cell_box (&g_array_index (self->grids, Grid, self->grid), self->row, self->column);
  if (gtk_widget_has_visible_focus (widget))
    sut_pen_outline (&pen, &pen.color, graphene_rect_inset (&box, -2, -2));
}

/* Pointer and keys */

static guint
find_pair (SutChangeMap *self, double x, double y)
{
  for (guint i = 0; i < self->grids->len; i++)
    {
      const Grid *grid = &g_array_index (self->grids, Grid, i);
      double row = (y - grid->y) / grid->cell_height, column = (x - grid->x) / grid->cell_width;

      if (row >= 0 && row < grid->rows && column >= 0 && column < grid->columns)
        return pair_at (grid, (guint) row, (guint) column);
    }
  return SUT_MAP_EMPTY;
}

/* Returns: (transfer full) (nullable) */
static char *
describe_pair (SutChangeMap *self, guint pair)
{
  const SutDiffResult *result =
      pair != SUT_MAP_EMPTY ? sut_diff_get_result (self->comparison->diff, pair) : NULL;
  g_autofree char *key = NULL;

  if (result == NULL)
    return NULL;
  key = sut_text_printable (sut_diff_get_pair (self->comparison->diff, pair)->key);
  if (result->status == SUT_DIFF_CHANGED)
    return g_strdup_printf (_ ("%s\nRelative L2: %.3g"), key, result->rel_l2);
  return g_strdup_printf ("%s\n%s", key, sut_diff_status_title (result->status));
}

static void
open_pair (SutChangeMap *self, guint pair)
{
  for (guint i = 0; pair != SUT_MAP_EMPTY && i < sut_outline_get_n_nodes (self->comparison->outline); i++)
    if (sut_outline_get (self->comparison->outline, i)->entry != NULL
        && sut_outline_get (self->comparison->outline, i)->item == pair)
      {
        gtk_widget_activate_action (GTK_WIDGET (self), "outline.show", "u", i);
        return;
      }
}

static gboolean
query_tooltip_cb (SutChangeMap *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  g_autofree char *text = describe_pair (self, find_pair (self, x, y));

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static void
released_cb (SutChangeMap *self, int n_presses, double x, double y)
{
  open_pair (self, find_pair (self, x, y));
}

/* Up and down pass from one section to the next. */
static void
move_cursor (SutChangeMap *self, int down, int right)
{
  const Grid *grid = &g_array_index (self->grids, Grid, self->grid);
  gint64 row = (gint64) self->row + down;
  g_autofree char *text = NULL;

  if ((row < 0 && self->grid > 0) || (row >= grid->rows && self->grid + 1 < self->grids->len))
    {
      self->grid += down;
      grid += down;
      row = down > 0 ? 0 : G_MAXINT;
    }
  self->row = CLAMP (row, 0, grid->rows - 1);
  self->column = CLAMP ((gint64) self->column + right, 0, grid->columns - 1);
  text = describe_pair (self, pair_at (grid, self->row, self->column));
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text != NULL ? text : "", -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
key_pressed_cb (SutChangeMap *self, guint keyval)
{
  int down = (keyval == GDK_KEY_Down) - (keyval == GDK_KEY_Up),
      right = (keyval == GDK_KEY_Right) - (keyval == GDK_KEY_Left);

  if (self->grids->len == 0 || (down == 0 && right == 0 && keyval != GDK_KEY_Return))
    return FALSE;
  move_cursor (self, down, right);
  if (keyval == GDK_KEY_Return)
    open_pair (self, pair_at (&g_array_index (self->grids, Grid, self->grid), self->row, self->column));
  return TRUE;
}

static void
sut_change_map_finalize (GObject *object)
{
  g_array_unref (SUT_CHANGE_MAP (object)->grids);
  G_OBJECT_CLASS (sut_change_map_parent_class)->finalize (object);
}

static void
sut_change_map_class_init (SutChangeMapClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_change_map_finalize;
  widget_class->get_request_mode = sut_change_map_get_request_mode;
  widget_class->measure = sut_change_map_measure;
  widget_class->size_allocate = sut_change_map_size_allocate;
  widget_class->snapshot = sut_change_map_snapshot;
  gtk_widget_class_set_css_name (widget_class, "changemap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sut_change_map_init (SutChangeMap *self)
{
  GtkGesture *click = gtk_gesture_click_new ();
  GtkEventController *keys = gtk_event_controller_key_new ();

  self->grids = g_array_new (FALSE, FALSE, sizeof (Grid));
  g_signal_connect_swapped (click, "released", G_CALLBACK (released_cb), self);
  g_signal_connect_swapped (keys, "key-pressed", G_CALLBACK (key_pressed_cb), self);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (query_tooltip_cb), NULL);
  g_signal_connect (self, "notify::has-focus", G_CALLBACK (gtk_widget_queue_draw), NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_add_controller (GTK_WIDGET (self), keys);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
}

void
sut_change_map_show (SutChangeMap *self, const SutDiffTree *comparison)
{
  if (comparison != self->comparison)
    {
      self->comparison = comparison;
      self->grid = self->row = self->column = 0;
      g_array_set_size (self->grids, 0);
      gtk_widget_queue_resize (GTK_WIDGET (self));
    }
  if (comparison != NULL)
    sut_model_map_fit_scale (comparison->diff, &self->scale);
  gtk_widget_set_visible (GTK_WIDGET (self), comparison != NULL && comparison->map->len > 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
