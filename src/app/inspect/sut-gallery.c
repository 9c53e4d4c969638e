#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-gallery.h"
#include "app/sut-task.h"
#include "app/widgets/sut-ranking.h"
#include "app/widgets/sut-thumbnail.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

#define MAX_TILES 6
#define TILE_WIDTH 164
#define TILE_HEIGHT 92

struct _SutGallery
{
  AdwBin parent_instance;

  GtkLabel *heading;
  GtkFlowBox *box;

  GPtrArray *tensors;
  GPtrArray *pictures; /* the GtkPicture of each; the box owns them */
  guint n_painted;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutGallery, sut_gallery, ADW_TYPE_BIN)

static void resume (SutGallery *self);

static gpointer
tile_run (gpointer input, SutJob *job, GError **error)
{
  return sut_thumbnail_compute (input, TILE_WIDTH, TILE_HEIGHT, job, error);
}

/* A tile that cannot be read stays blank; opening it tells why. */
static void
tile_done (gpointer owner, gpointer result, const GError *error)
{
  SutGallery *self = owner;
  g_autoptr (SutHeatmap) heatmap = result;
  g_autoptr (GdkPaintable) picture =
      heatmap != NULL ? sut_thumbnail_paint ((const SutHeatmap *[]){ heatmap }, 1, TILE_WIDTH, TILE_HEIGHT,
                                             gtk_widget_get_scale_factor (owner))
                      : NULL;

  gtk_picture_set_paintable (g_ptr_array_index (self->pictures, self->n_painted++), picture);
  resume (self);
}

static void
resume (SutGallery *self)
{
  static const SutTaskType type = { tile_run, tile_done, (GDestroyNotify) sut_tensor_unref,
                                    (GDestroyNotify) sut_heatmap_free };

  if (self->task == NULL && self->n_painted < self->tensors->len && gtk_widget_get_mapped (GTK_WIDGET (self)))
    sut_task_start (&self->task, &type, self,
                    sut_tensor_ref (g_ptr_array_index (self->tensors, self->n_painted)));
}

static void
pause_cb (SutGallery *self)
{
  sut_task_clear (&self->task);
}

static void
repaint (SutGallery *self)
{
  sut_task_clear (&self->task);
  self->n_painted = 0;
  resume (self);
}

static GtkWidget *
create_caption (char *text, const char *style)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 1,
                    "css-classes", (const char *[]){ "caption", style, NULL }, NULL);

  sut_label_take (GTK_LABEL (label), text);
  return label;
}

static void
add_tile (SutGallery *self, guint index, const SutOutlineNode *node, const char *name)
{
  g_autofree char *key = sut_text_printable (node->key);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 2);
  GtkWidget *picture =
      g_object_new (GTK_TYPE_PICTURE, "content-fit", GTK_CONTENT_FIT_FILL, "width-request", TILE_WIDTH,
                    "height-request", TILE_HEIGHT, "overflow", GTK_OVERFLOW_HIDDEN, "accessible-role",
                    GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", box, "has-frame", FALSE, "tooltip-text", key,
                                    "halign", GTK_ALIGN_START, NULL);

  gtk_box_append (GTK_BOX (box), picture);
  gtk_box_append (GTK_BOX (box), create_caption (sut_text_printable (name), NULL));
  gtk_box_append (GTK_BOX (box), create_caption (sut_word_shape (node->entry->tensor), "dim-label"));
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, key, -1);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "u", index);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), "outline.show");
  gtk_flow_box_append (self->box, button);
  gtk_widget_set_focusable (gtk_widget_get_parent (button), FALSE);

  g_ptr_array_add (self->tensors, sut_tensor_ref (node->entry->tensor));
  g_ptr_array_add (self->pictures, picture);
}

static void
sut_gallery_dispose (GObject *object)
{
  sut_task_clear (&SUT_GALLERY (object)->task);
  G_OBJECT_CLASS (sut_gallery_parent_class)->dispose (object);
}

static void
sut_gallery_finalize (GObject *object)
{
  g_ptr_array_unref (SUT_GALLERY (object)->tensors);
  g_ptr_array_unref (SUT_GALLERY (object)->pictures);
  G_OBJECT_CLASS (sut_gallery_parent_class)->finalize (object);
}

static void
sut_gallery_class_init (SutGalleryClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_gallery_dispose;
  G_OBJECT_CLASS (klass)->finalize = sut_gallery_finalize;

  gtk_widget_class_set_css_name (widget_class, "gallery");
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-gallery.ui");
  gtk_widget_class_bind_template_child (widget_class, SutGallery, heading);
  gtk_widget_class_bind_template_child (widget_class, SutGallery, box);
  gtk_widget_class_bind_template_callback (widget_class, resume);
  gtk_widget_class_bind_template_callback (widget_class, pause_cb);
}

static void
sut_gallery_init (SutGallery *self)
{
  self->tensors = g_ptr_array_new_with_free_func ((GDestroyNotify) sut_tensor_unref);
  self->pictures = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect (self, "notify::scale-factor", G_CALLBACK (repaint), NULL);
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (repaint), self,
                           G_CONNECT_SWAPPED);
}

static gboolean
is_listed (SutOutline *outline, const GArray *top, SutTensor *tensor, gboolean by_shape)
{
  for (guint i = 0; i < top->len; i++)
    {
      SutTensor *listed = sut_outline_get (outline, g_array_index (top, SutRanked, i).node)->entry->tensor;

      if (listed == tensor || (by_shape && sut_tensor_same_shape (listed, tensor)))
        return TRUE;
    }
  return FALSE;
}

void
sut_gallery_show (SutGallery *self, SutOutline *outline, guint node)
{
  g_autoptr (GArray) top = g_array_new (FALSE, FALSE, sizeof (SutRanked));
  /* The same matrix of every layer would fill the gallery. */
  gboolean by_shape = sut_outline_get (outline, node)->totals.tensors > MAX_TILES;

  gtk_label_set_text (self->heading, by_shape ? _ ("Largest Tensors, One of Each Shape") : _ ("Tensors"));

  for (GtkFlowBoxChild *child; (child = gtk_flow_box_get_child_at_index (self->box, 0)) != NULL;)
    gtk_flow_box_remove (self->box, GTK_WIDGET (child));
  g_ptr_array_set_size (self->tensors, 0);
  g_ptr_array_set_size (self->pictures, 0);

  for (guint i = node + 1; i < sut_outline_get (outline, node)->end; i++)
    {
      SutEntry *entry = sut_outline_get (outline, i)->entry;
      SutTensor *tensor = entry != NULL ? entry->tensor : NULL;

      if (tensor != NULL && tensor->count > 1 && !sut_tensor_is_opaque (tensor)
          && !is_listed (outline, top, tensor, by_shape))
        sut_ranked_offer (top, MAX_TILES, i, tensor->count);
    }

  for (guint i = 0; i < top->len; i++)
    {
      guint leaf = g_array_index (top, SutRanked, i).node;

      add_tile (self, leaf, sut_outline_get (outline, leaf), sut_outline_get_name_in (outline, leaf, node));
    }
  repaint (self);
  gtk_widget_set_visible (GTK_WIDGET (self), top->len > 0);
}
