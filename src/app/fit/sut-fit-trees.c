#include "config.h"

#include <glib/gi18n.h>

#include "app/fit/sut-fit-trees.h"
#include "app/outline/sut-outline-view.h"
#include "app/sut-message.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"
#include "core/model/sut-keys.h"

#define NODE_KEY "fit-node"

struct _SutFitTrees
{
  GtkBox parent_instance;

  SutDocument *document;
  SutOutlineView *a_tree;
  SutOutlineView *b_tree;
  GtkWidget *take_button;
};

G_DEFINE_FINAL_TYPE (SutFitTrees, sut_fit_trees, GTK_TYPE_BOX)

static SutOutline *
get_outline (SutOutlineView *tree)
{
  return sut_outline_model_get_outline (sut_outline_view_get_model (tree));
}

static void
update_cell (gpointer tree, GtkWidget *cell, guint node)
{
  SutEntry *entry = sut_outline_get (get_outline (tree), node)->entry;

  sut_label_take (GTK_LABEL (cell), entry != NULL ? sut_word_contents (entry) : NULL);
  g_object_set_data (G_OBJECT (cell), NODE_KEY, GUINT_TO_POINTER (node));
}

static void
take (SutFitTrees *self, guint index)
{
  const SutOutlineNode *node = sut_outline_get (get_outline (self->b_tree), index);
  SutModel *b = sut_document_get_b (self->document);
  g_autofree char *pattern = node->entry != NULL ? sut_keys_dup_pattern (b->checkpoint, node->key)
                                                 : sut_pattern_escape_node (node->key);

  sut_document_push (self->document,
                     (const char *[]){ "take", "--from", b->location->address, "--", pattern, NULL }, NULL);
}

static guint
get_selected (SutFitTrees *self)
{
  guint node = sut_outline_model_get_selected (sut_outline_view_get_model (self->b_tree));

  return node == SUT_OUTLINE_NONE ? SUT_OUTLINE_ROOT : node;
}

static void
selected_cb (SutFitTrees *self)
{
  gtk_widget_set_sensitive (self->take_button, get_selected (self) != SUT_OUTLINE_ROOT);
}

static void
take_clicked_cb (SutFitTrees *self)
{
  take (self, get_selected (self));
}

/* Returns: the node of the cell below @widget; the root, which cannot be taken, if there is none. */
static guint
find_node (GtkWidget *widget)
{
  guint node = GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (widget), NODE_KEY));

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && node == SUT_OUTLINE_ROOT;
       child = gtk_widget_get_next_sibling (child))
    node = find_node (child);
  return node;
}

static GdkContentProvider *
drag_prepare_cb (GtkDragSource *source, double x, double y, SutFitTrees *self)
{
  GtkWidget *row = gtk_widget_pick (GTK_WIDGET (self->b_tree), x, y, GTK_PICK_DEFAULT);
  guint node;

  while (row != NULL && !GTK_IS_LIST_VIEW (gtk_widget_get_parent (row)))
    row = gtk_widget_get_parent (row);
  node = row != NULL ? find_node (row) : SUT_OUTLINE_ROOT;
  if (node == SUT_OUTLINE_ROOT)
    return NULL;
  sut_outline_model_select (sut_outline_view_get_model (self->b_tree), node);
  return gdk_content_provider_new_typed (G_TYPE_UINT, node);
}

static void
drag_begin_cb (GtkDragSource *source, GdkDrag *drag, SutFitTrees *self)
{
  sut_drag_take_chip (
      drag, sut_text_printable (sut_outline_get (get_outline (self->b_tree), get_selected (self))->key));
}

static gboolean
drop_cb (GtkDropTarget *target, const GValue *value, double x, double y, SutFitTrees *self)
{
  guint node = g_value_get_uint (value);

  if (node >= sut_outline_get_n_nodes (get_outline (self->b_tree)))
    return FALSE;
  take (self, node);
  return TRUE;
}

void
sut_fit_trees_show (SutFitTrees *self, SutDocument *document, SutOutline *a, SutOutline *b)
{
  g_autofree char *a_title = sut_model_dup_title (sut_document_get_a (document));
  g_autofree char *b_title = sut_model_dup_title (sut_document_get_b (document));

  g_set_object (&self->document, document);
  sut_outline_view_set_outline (self->a_tree, a, a_title);
  sut_outline_view_set_outline (self->b_tree, b, b_title);
}

static void
sut_fit_trees_dispose (GObject *object)
{
  G_OBJECT_CLASS (sut_fit_trees_parent_class)->dispose (object);
  g_clear_object (&SUT_FIT_TREES (object)->document);
}

static void
sut_fit_trees_class_init (SutFitTreesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_fit_trees_dispose;
  g_type_ensure (SUT_TYPE_OUTLINE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-fit-trees.ui");
  gtk_widget_class_bind_template_child (widget_class, SutFitTrees, a_tree);
  gtk_widget_class_bind_template_child (widget_class, SutFitTrees, b_tree);
  gtk_widget_class_bind_template_child (widget_class, SutFitTrees, take_button);
  gtk_widget_class_bind_template_callback (widget_class, selected_cb);
  gtk_widget_class_bind_template_callback (widget_class, take_clicked_cb);
}

static void
sut_fit_trees_init (SutFitTrees *self)
{
  static const SutOutlineColumn columns[] = {
    { .title = N_ ("Shape"), .width = 110, .create = sut_outline_cell_new_text, .update = update_cell }
  };
  GtkDragSource *source = gtk_drag_source_new ();
  GtkDropTarget *target = gtk_drop_target_new (G_TYPE_UINT, GDK_ACTION_COPY);

  gtk_widget_init_template (GTK_WIDGET (self));
  sut_outline_view_set_up (self->a_tree, _ ("Tree of A"), _ ("Search A"), columns, G_N_ELEMENTS (columns),
                           self->a_tree);
  sut_outline_view_set_up (self->b_tree, _ ("Tree of B"), _ ("Search B"), columns, G_N_ELEMENTS (columns),
                           self->b_tree);

  gtk_event_controller_set_propagation_phase (GTK_EVENT_CONTROLLER (source), GTK_PHASE_CAPTURE);
  g_signal_connect (source, "prepare", G_CALLBACK (drag_prepare_cb), self);
  g_signal_connect (source, "drag-begin", G_CALLBACK (drag_begin_cb), self);
  g_signal_connect (target, "drop", G_CALLBACK (drop_cb), self);
  gtk_widget_add_controller (GTK_WIDGET (self->b_tree), GTK_EVENT_CONTROLLER (source));
  gtk_widget_add_controller (GTK_WIDGET (self->a_tree), GTK_EVENT_CONTROLLER (target));
}
