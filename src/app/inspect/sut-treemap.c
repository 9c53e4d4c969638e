#include "config.h"

#include <glib/gi18n.h>
#include <math.h>

#include "app/inspect/sut-treemap.h"
#include "app/widgets/sut-pen.h"
#include "app/widgets/sut-ranking.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"
#include "core/tensor/sut-pattern.h"

/* In pixels: a group with less than this for each child is not divided. */
#define LEAST_AREA 260
#define PADDING 4

typedef struct
{
  guint node;
  guint group; /* the nearest one with a title */
  graphene_rect_t box;
  gboolean is_divided, has_title;
} Patch;

struct _SutTreemap
{
  GtkWidget parent_instance;

  SutOutline *outline;
  guint group;
  GArray *patches; /* each after the one that holds it */
  int line_height;
};

G_DEFINE_FINAL_TYPE (SutTreemap, sut_treemap, GTK_TYPE_WIDGET)

static void place (SutTreemap *self, guint index, guint group, graphene_rect_t box);

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  double x = ((const SutRanked *) a)->weight, y = ((const SutRanked *) b)->weight;

  return (x < y) - (x > y);
}

/* Returns: where the strip that begins at @first ends. It grows while that makes its patches squarer.
 * @scale turns a weight into an area. @sum: (out): the strip's weight. */
static guint
fill_strip (const GArray *parts, guint first, double side, double scale, double *sum)
{
  double best = INFINITY;
  guint end = first;

  for (*sum = 0; end < parts->len; end++)
    {
      double weight = g_array_index (parts, SutRanked, end).weight;
      double square = pow ((*sum + weight) * scale / side, 2);
      double worst =
          MAX (g_array_index (parts, SutRanked, first).weight * scale / square, square / (weight * scale));

      if (worst > best)
        break;
      best = worst;
      *sum += weight;
    }
  return end;
}

static void
divide (SutTreemap *self, guint index, guint group, graphene_rect_t box)
{
  g_autoptr (GArray) parts = g_array_new (FALSE, FALSE, sizeof (SutRanked));
  double total = 0, scale;

  for (guint i = index + 1; i < sut_outline_get (self->outline, index)->end;
       i = sut_outline_get (self->outline, i)->end)
    {
      SutRanked part = { i, sut_outline_get (self->outline, i)->totals.size };

      total += part.weight;
      if (part.weight > 0)
        g_array_append_val (parts, part);
    }
  g_array_sort (parts, compare_weights);
  scale = box.size.width * box.size.height / total;
  for (guint i = 0; i < parts->len && MIN (box.size.width, box.size.height) >= 2;)
    {
      gboolean upright = box.size.width > box.size.height;
      double side = MIN (box.size.width, box.size.height), sum, along = 0;
      guint end = fill_strip (parts, i, side, scale, &sum);
      double depth = sum * scale / side;

      for (; i < end; i++)
        {
          double length = side * g_array_index (parts, SutRanked, i).weight / sum;

          place (self, g_array_index (parts, SutRanked, i).node, group,
                 upright ? GRAPHENE_RECT_INIT (box.origin.x, box.origin.y + along, depth, length)
                         : GRAPHENE_RECT_INIT (box.origin.x + along, box.origin.y, length, depth));
          along += length;
        }
      *(upright ? &box.origin.x : &box.origin.y) += depth;
      *(upright ? &box.size.width : &box.size.height) -= depth;
    }
}

static void
place (SutTreemap *self, guint index, guint group, graphene_rect_t box)
{
  const SutOutlineNode *node = sut_outline_get (self->outline, index);
  double left = round (box.origin.x), top = round (box.origin.y);
  Patch patch = { index, group,
                  GRAPHENE_RECT_INIT (left, top, round (box.origin.x + box.size.width) - left,
                                      round (box.origin.y + box.size.height) - top) };

  if (MIN (patch.box.size.width, patch.box.size.height) < 2)
    return;
  patch.is_divided = node->entry == NULL && box.size.width * box.size.height >= LEAST_AREA * node->n_children;
  /* One that is nearly all of its parent would only repeat the frame. */
  patch.has_title = patch.is_divided && box.size.width > 56 && box.size.height > 3 * self->line_height
                    && node->totals.size < 0.9 * sut_outline_get (self->outline, group)->totals.size;
  g_array_append_val (self->patches, patch);
  box = patch.box;
  if (patch.has_title)
    box = GRAPHENE_RECT_INIT (left + 2, top + self->line_height, box.size.width - 4,
                              box.size.height - self->line_height - 2);
  if (patch.is_divided)
    divide (self, index, patch.has_title ? index : group, box);
}

static void
sut_treemap_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  SutTreemap *self = SUT_TREEMAP (widget);
  g_autoptr (PangoLayout) layout = gtk_widget_create_pango_layout (widget, "0");

  pango_layout_get_pixel_size (layout, NULL, &self->line_height);
  g_array_set_size (self->patches, 0);
  if (self->outline != NULL)
    divide (self, self->group, self->group, GRAPHENE_RECT_INIT (0, 0, width, height));
}

/* By the key without its numbers, so that a role has one colour in every layer. */
static GdkRGBA
choose_color (const char *key)
{
  static const GdkRGBA colors[] = { { 0.21F, 0.52F, 0.89F, 0.5F },
                                    { 0.13F, 0.63F, 0.64F, 0.5F },
                                    { 0.96F, 0.62F, 0.17F, 0.5F },
                                    { 0.57F, 0.36F, 0.78F, 0.5F },
                                    { 0.42F, 0.72F, 0.35F, 0.5F } };
  guint hash = 0;

  for (const char *c = key; *c != '\0'; c++)
    hash = g_ascii_isdigit (*c) ? hash : hash * 33 + (guchar) *c;
  return colors[hash % G_N_ELEMENTS (colors)];
}

/* The last parts of a key, such as `weight`, say the least. */
static void
shorten (SutPen *pen, char *name, double width)
{
  sut_pen_limit (pen, -1);
  for (char *end = name + strlen (name); end > name; end--)
    if (sut_is_separator (*end) && sut_pen_measure (pen, name) > width)
      *end = '\0';
}

static void
draw_patch (SutTreemap *self, SutPen *pen, const Patch *patch)
{
  const SutOutlineNode *node = sut_outline_get (self->outline, patch->node);
  double x = patch->box.origin.x, y = patch->box.origin.y;
  double width = patch->box.size.width - 1, height = patch->box.size.height - 1;
  GdkRGBA color = choose_color (node->key);
  g_autofree char *name = NULL;
  g_autofree char *size = NULL;

  if (patch->has_title)
    sut_pen_fill (pen, 0.06, x, y, width, height);
  else if (!patch->is_divided)
    gtk_snapshot_append_color (pen->snapshot, &color, &GRAPHENE_RECT_INIT (x, y, width, height));
  if (patch->is_divided != patch->has_title || width < 52 || height < self->line_height + 2)
    return;
  name = sut_text_printable (sut_outline_get_name_in (self->outline, patch->node, patch->group));
  size = g_format_size (node->totals.size);
  shorten (pen, name, width - 2 * PADDING);
  sut_pen_limit (pen, (int) width - 2 * PADDING);
  sut_pen_write (pen, patch->has_title ? 0.75 : 1, name, x + PADDING, y + !patch->has_title, 0, 0);
  if (!patch->has_title && height > 2 * self->line_height + PADDING)
    sut_pen_write (pen, 0.7, size, x + PADDING, y + 1 + self->line_height, 0, 0);
}

static void
sut_treemap_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  SutTreemap *self = SUT_TREEMAP (widget);
  g_auto (SutPen) pen = sut_pen_begin (widget, snapshot);

  for (guint i = 0; i < self->patches->len; i++)
    draw_patch (self, &pen, &g_array_index (self->patches, Patch, i));
}

static guint
find_node (SutTreemap *self, double x, double y)
{
  for (guint i = self->patches->len; i > 0; i--)
    if (graphene_rect_contains_point (&g_array_index (self->patches, Patch, i - 1).box,
                                      &GRAPHENE_POINT_INIT (x, y)))
      return g_array_index (self->patches, Patch, i - 1).node;
  return SUT_OUTLINE_NONE;
}

static gboolean
query_tooltip_cb (SutTreemap *self, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  guint index = find_node (self, x, y);
  const SutOutlineNode *node = index != SUT_OUTLINE_NONE ? sut_outline_get (self->outline, index) : NULL;
  g_autofree char *key = NULL;
  g_autofree char *size = NULL;
  g_autofree char *share = NULL;
  g_autofree char *text = NULL;

  if (node == NULL)
    return FALSE;
  key = sut_text_printable (node->key);
  size = g_format_size (node->totals.size);
  share =
      sut_word_share ((double) node->totals.size / sut_outline_get (self->outline, self->group)->totals.size);
  text = g_strdup_printf ("%s\n%s · %s", key, size, share);
  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static void
released_cb (SutTreemap *self, int n_presses, double x, double y)
{
  guint node = find_node (self, x, y);

  if (node != SUT_OUTLINE_NONE)
    gtk_widget_activate_action (GTK_WIDGET (self), "outline.show", "u", node);
}

static void
sut_treemap_finalize (GObject *object)
{
  g_clear_pointer (&SUT_TREEMAP (object)->outline, sut_outline_unref);
  g_array_unref (SUT_TREEMAP (object)->patches);
  G_OBJECT_CLASS (sut_treemap_parent_class)->finalize (object);
}

static void
sut_treemap_class_init (SutTreemapClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_treemap_finalize;
  widget_class->size_allocate = sut_treemap_size_allocate;
  widget_class->snapshot = sut_treemap_snapshot;
  gtk_widget_class_set_css_name (widget_class, "treemap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
sut_treemap_init (SutTreemap *self)
{
  GtkGesture *click = gtk_gesture_click_new ();

  self->patches = g_array_new (FALSE, FALSE, sizeof (Patch));
  g_signal_connect_swapped (click, "released", G_CALLBACK (released_cb), self);
  g_signal_connect (self, "query-tooltip", G_CALLBACK (query_tooltip_cb), NULL);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_widget_set_cursor_from_name (GTK_WIDGET (self), "pointer");
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  _ ("The tree has the same sizes, and can be sorted by them."), -1);
}

void
sut_treemap_show (SutTreemap *self, SutOutline *outline, guint group)
{
  g_clear_pointer (&self->outline, sut_outline_unref);
  self->outline = sut_outline_ref (outline);
  self->group = group;
  g_array_set_size (self->patches, 0);
  gtk_widget_queue_allocate (GTK_WIDGET (self));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}
