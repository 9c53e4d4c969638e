#include "app/keys/sut-key-curves.h"

#include "app/widgets/sut-pen.h"

#define DOT_RADIUS 3.0
#define MARGIN 7.0
#define STUB_LENGTH 9.0
#define BAND_SHARE 0.32 /* of a row, above its middle and below */

struct _SutKeyCurves
{
  GtkWidget parent_instance;

  SutKeyList *lists[SUT_N_SIDES];
  SutKeySheet *sheet; /* nullable */
  GArray *edges;      /* nullable: of SutKeyEdge: those between the rows, made when they are first drawn */
};

G_DEFINE_FINAL_TYPE (SutKeyCurves, sut_key_curves, GTK_TYPE_WIDGET)

/* One list, as it lies in this frame. */
typedef struct
{
  SutRankModel *rows;
  SutRowGeometry geometry;
  double x;
  guint first_row, end_row;    /* those that show */
  guint first_rank, last_rank; /* likewise; the first is past the last if none does */
  const GArray *selected;
} Bank;

typedef struct
{
  cairo_t *cr;
  Bank banks[SUT_N_SIDES];
  GdkRGBA text, accent;
} Scene;

static void
bank_init (Bank *self, SutKeyList *list, GtkWidget *widget, double x)
{
  const SutRowGeometry *geometry = &self->geometry;
  double count;

  *self = (Bank){ .rows = sut_key_list_get_rows (list), .x = x, .first_rank = SUT_NO_RANK };
  self->selected = sut_key_list_get_selected (list);
  if (!sut_key_list_measure (list, widget, &self->geometry))
    return;
  count = g_list_model_get_n_items (G_LIST_MODEL (self->rows));
  self->first_row =
      (guint) CLAMP ((geometry->top - geometry->first_y) / geometry->row_height + 0.5, 0, count - 1);
  self->end_row =
      (guint) CLAMP ((geometry->bottom - geometry->first_y) / geometry->row_height + 1.5, 1, count);
  self->first_rank = sut_rank_model_get (self->rows, self->first_row);
  self->last_rank = sut_rank_model_get (self->rows, self->end_row - 1);
}

static gboolean
bank_is_near (const Bank *self, guint rank)
{
  return rank >= self->first_rank && rank <= self->last_rank;
}

static gboolean
bank_has_selected (const Bank *self, guint rank)
{
  return self->selected->len > 0 && g_array_index (self->selected, guint, self->selected->len - 1) == rank;
}

/* A key far out of sight is brought nearer, so that its curve still bends where it can be seen.
 * Returns: FALSE if the key is filtered out. */
static gboolean
bank_locate (const Bank *self, guint rank, double *y)
{
  const SutRowGeometry *geometry = &self->geometry;
  double reach = geometry->bottom - geometry->top;
  guint row;

  if (self->first_rank == SUT_NO_RANK || !sut_rank_model_find (self->rows, rank, &row))
    return FALSE;
  *y =
      CLAMP (geometry->first_y + row * geometry->row_height, geometry->top - reach, geometry->bottom + reach);
  return TRUE;
}

static void
stroke (cairo_t *cr, const GdkRGBA *color, double alpha, double width, double dash)
{
  cairo_set_source_rgba (cr, color->red, color->green, color->blue, color->alpha * alpha);
  cairo_set_line_width (cr, width);
  cairo_set_dash (cr, (const double[]){ dash, 4 }, dash > 0 ? 2 : 0, 0);
  cairo_stroke (cr);
}

static void
add_curve (cairo_t *cr, double x, double y, double end_x, double end_y)
{
  cairo_line_to (cr, x, y);
  cairo_curve_to (cr, (x + end_x) / 2, y, (x + end_x) / 2, end_y, end_x, end_y);
}

/* A link is a band, and all else a broken line. Where the other key is filtered out, only a stub is left. */
static void
draw_edge (const Scene *scene, const SutKeyEdge *edge, gboolean stands_out)
{
  static const double dashes[] = { [SUT_EDGE_MISMATCH] = 12, [SUT_EDGE_SURE] = 5, [SUT_EDGE_UNSURE] = 2 };
  const Bank *a = &scene->banks[SUT_SIDE_A];
  const Bank *b = &scene->banks[SUT_SIDE_B];
  const GdkRGBA *color =
      edge->kind == SUT_EDGE_LINK || edge->kind == SUT_EDGE_SURE ? &scene->accent : &scene->text;
  gboolean in_sight = bank_is_near (a, edge->ranks[SUT_SIDE_A]) && bank_is_near (b, edge->ranks[SUT_SIDE_B]);
  double a_y, b_y, half = BAND_SHARE * a->geometry.row_height;
  gboolean has_a = bank_locate (a, edge->ranks[SUT_SIDE_A], &a_y);
  gboolean has_b = bank_locate (b, edge->ranks[SUT_SIDE_B], &b_y);
  double alpha = in_sight ? 0.65 : 0.22;

  if (has_a && has_b && edge->kind == SUT_EDGE_LINK)
    {
      double outwards = a->x < b->x ? MARGIN : -MARGIN;

      add_curve (scene->cr, a->x - outwards, a_y - half, b->x + outwards, b_y - half);
      add_curve (scene->cr, b->x + outwards, b_y + half, a->x - outwards, a_y + half);
      cairo_set_source_rgba (scene->cr, color->red, color->green, color->blue, stands_out ? 0.45 : alpha / 5);
      cairo_fill_preserve (scene->cr);
      stroke (scene->cr, color, stands_out ? 1 : alpha * 0.7, 1, 0);
      return;
    }
  if (has_a && has_b)
    add_curve (scene->cr, a->x, a_y, b->x, b_y);
  else if (has_a || has_b)
    {
      cairo_move_to (scene->cr, has_a ? a->x : b->x, has_a ? a_y : b_y);
      cairo_rel_line_to (scene->cr, has_a == (a->x < b->x) ? STUB_LENGTH : -STUB_LENGTH, 0);
    }
  stroke (scene->cr, color, stands_out ? 1 : alpha, stands_out ? 3 : 1.5, dashes[edge->kind]);
}

/* Filled for a key that has its place, hollow for one that is left. */
static void
draw_dots (const Scene *scene, const Bank *bank, const SutKeyTree *tree)
{
  for (guint row = bank->first_row; row < bank->end_row; row++)
    {
      guint rank = sut_rank_model_get (bank->rows, row);

      if (sut_key_tree_contains (tree, rank, sut_rank_model_get (bank->rows, row + 1)))
        continue;
      cairo_new_sub_path (scene->cr);
      cairo_arc (scene->cr, bank->x, bank->geometry.first_y + row * bank->geometry.row_height, DOT_RADIUS, 0,
                 2 * G_PI);
      if (sut_key_tree_get (tree, rank)->n_left > 0)
        stroke (scene->cr, &scene->text, 0.45, 1.25, 0);
      else
        {
          gdk_cairo_set_source_rgba (scene->cr, &scene->accent);
          cairo_fill (scene->cr);
        }
    }
}

/* The links that a drop would make. */
static void
draw_drag (SutKeyCurves *self, const Scene *scene)
{
  const GArray *a = sut_key_list_get_drag_end (self->lists[SUT_SIDE_A]);
  const GArray *b = sut_key_list_get_drag_end (self->lists[SUT_SIDE_B]);

  for (guint i = 0; MIN (a->len, b->len) > 0 && i < MAX (a->len, b->len); i++)
    draw_edge (scene,
               &(SutKeyEdge){ { g_array_index (a, guint, MIN (i, a->len - 1)),
                                g_array_index (b, guint, MIN (i, b->len - 1)) },
                              SUT_EDGE_SURE },
               TRUE);
}

static guint
hash_edge (gconstpointer data)
{
  const SutKeyEdge *edge = data;

  return edge->ranks[SUT_SIDE_A] * 65599 + edge->ranks[SUT_SIDE_B];
}

static gboolean
edges_equal (gconstpointer a, gconstpointer b)
{
  const SutKeyEdge *first = a, *second = b;

  return first->kind == second->kind && memcmp (first->ranks, second->ranks, sizeof first->ranks) == 0;
}

/* The keys that one row hides share its curves. */
static GArray *
fold_edges (SutKeyCurves *self)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (hash_edge, edges_equal, g_free, NULL);
  GArray *edges = g_array_new (FALSE, FALSE, sizeof (SutKeyEdge));

  for (guint i = 0; i < self->sheet->edges->len; i++)
    {
      SutKeyEdge edge = g_array_index (self->sheet->edges, SutKeyEdge, i);

      for (int side = 0; side < SUT_N_SIDES; side++)
        edge.ranks[side] = sut_key_list_get_stand_in (self->lists[side], edge.ranks[side]);
      if (g_hash_table_add (seen, g_memdup2 (&edge, sizeof edge)))
        g_array_append_val (edges, edge);
    }
  return edges;
}

static void
forget_edges (SutKeyCurves *self)
{
  g_clear_pointer (&self->edges, g_array_unref);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
draw (SutKeyCurves *self, const Scene *scene)
{
  const Bank *a = &scene->banks[SUT_SIDE_A];
  const Bank *b = &scene->banks[SUT_SIDE_B];

  if (self->edges == NULL)
    self->edges = fold_edges (self);
  for (guint i = 0; i < self->edges->len; i++)
    {
      const SutKeyEdge *edge = &g_array_index (self->edges, SutKeyEdge, i);

      if (bank_is_near (a, edge->ranks[SUT_SIDE_A]) || bank_is_near (b, edge->ranks[SUT_SIDE_B]))
        draw_edge (scene, edge,
                   bank_has_selected (a, edge->ranks[SUT_SIDE_A])
                       || bank_has_selected (b, edge->ranks[SUT_SIDE_B]));
    }
  draw_drag (self, scene);
  draw_dots (scene, a, &self->sheet->trees[SUT_SIDE_A]);
  draw_dots (scene, b, &self->sheet->trees[SUT_SIDE_B]);
}

static void
sut_key_curves_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutKeyCurves *self = SUT_KEY_CURVES (widget);
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);
  Scene scene = { .text = pen.color, .accent = sut_pen_get_accent (&pen) };
  gboolean a_is_left = gtk_widget_get_direction (widget) != GTK_TEXT_DIR_RTL;
  double width = gtk_widget_get_width (widget);
  const SutRowGeometry *shown;

  if (self->sheet == NULL)
    return;
  bank_init (&scene.banks[SUT_SIDE_A], self->lists[SUT_SIDE_A], widget, a_is_left ? MARGIN : width - MARGIN);
  bank_init (&scene.banks[SUT_SIDE_B], self->lists[SUT_SIDE_B], widget, a_is_left ? width - MARGIN : MARGIN);
  shown = &scene.banks[scene.banks[SUT_SIDE_A].end_row > 0 ? SUT_SIDE_A : SUT_SIDE_B].geometry;
  if (shown->bottom <= shown->top)
    return;

  scene.cr = gtk_snapshot_append_cairo (
      snapshot, &GRAPHENE_RECT_INIT (0, shown->top, width, shown->bottom - shown->top));
  draw (self, &scene);
  cairo_destroy (scene.cr);
}

void
sut_key_curves_follow (SutKeyCurves *self, SutKeyList *const lists[SUT_N_SIDES])
{
  static const char *const changes[] = { "moved", "selected", "hovered" };

  for (int side = 0; side < SUT_N_SIDES; side++)
    {
      self->lists[side] = lists[side];
      g_signal_connect_object (lists[side], "filtered", G_CALLBACK (forget_edges), self, G_CONNECT_SWAPPED);
      for (gsize i = 0; i < G_N_ELEMENTS (changes); i++)
        g_signal_connect_object (lists[side], changes[i], G_CALLBACK (gtk_widget_queue_draw), self,
                                 G_CONNECT_SWAPPED);
    }
}

void
sut_key_curves_show (SutKeyCurves *self, SutKeySheet *sheet)
{
  g_clear_pointer (&self->sheet, sut_key_sheet_unref);
  self->sheet = sheet != NULL ? sut_key_sheet_ref (sheet) : NULL;
  forget_edges (self);
}

static void
sut_key_curves_finalize (GObject *object)
{
  g_clear_pointer (&SUT_KEY_CURVES (object)->sheet, sut_key_sheet_unref);
  g_clear_pointer (&SUT_KEY_CURVES (object)->edges, g_array_unref);

  G_OBJECT_CLASS (sut_key_curves_parent_class)->finalize (object);
}

static void
sut_key_curves_class_init (SutKeyCurvesClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_key_curves_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = sut_key_curves_snapshot;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sut_key_curves_init (SutKeyCurves *self)
{
}
