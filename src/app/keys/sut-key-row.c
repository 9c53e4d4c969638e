#include "config.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#include "app/keys/sut-key-row.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

struct _SutKeyRow
{
  GtkBox parent_instance;

  GtkImage *arrow, *icon;
  GtkLabel *key, *times, *remark;
  GtkLabel *shape;
  char *whole_key;
};

G_DEFINE_FINAL_TYPE (SutKeyRow, sut_key_row, GTK_TYPE_BOX)

#define INDENT 10

static guint toggled_signal;

static void
show_status (SutKeyRow *self, const SutKeyNode *node)
{
  const char *icon = "object-select-symbolic", *label = _ ("Linked"), *remark = NULL;

  if (node->marks & SUT_MARK_MISMATCHED)
    icon = "dialog-warning-symbolic", label = _ ("Linked to another shape");
  else if (node->marks & SUT_MARK_UNSURE)
    icon = "suture-unsure-symbolic", label = _ ("Not linked, with an unsure suggestion");
  else if (node->n_left > 0)
    icon = NULL, label = _ ("Not linked");
  else if (!(node->marks & SUT_MARK_LINKED))
    label = _ ("Tied to a linked key"), remark = _ ("tied");
  else if (node->marks & SUT_MARK_TRANSFORMED)
    icon = "object-rotate-right-symbolic", label = _ ("Linked and transformed");
  gtk_image_set_from_icon_name (self->icon, icon);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->icon), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  gtk_label_set_text (self->remark, remark);
  gtk_widget_set_visible (GTK_WIDGET (self->remark), remark != NULL);
  sut_widget_set_class (self, "done", node->n_left == 0);
  sut_widget_set_class (self, "mismatched",
                        node->kind != SUT_KEY_NODE_GROUP && node->marks & SUT_MARK_MISMATCHED);
}

/* Returns: @key without the leading levels that @stem has too. */
static const char *
skip_shared_levels (const char *key, const char *stem)
{
  const char *rest = key;

  for (; *key != '\0'; key++, stem++)
    {
      if (sut_is_separator (*key) && key[1] != '\0' && (*stem == *key || *stem == '\0'))
        rest = key + 1;
      if (*stem != *key)
        break;
    }
  return rest;
}

/* What the group above has said already is dimmed, or in a @brief row left out. */
static void
show_key (SutKeyRow *self, const SutKeyTree *tree, const SutKeyNode *node, gboolean brief)
{
  g_autofree char *key = sut_text_printable (node->label);
  g_autofree char *stem =
      node->parent != SUT_NO_RANK ? sut_text_printable (sut_key_tree_get (tree, node->parent)->label) : NULL;
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();

  if (!brief && stem != NULL && g_str_has_prefix (key, stem))
    {
      gboolean is_stark = adw_style_manager_get_high_contrast (adw_style_manager_get_default ());
      PangoAttribute *dim =
          pango_attr_foreground_alpha_new (is_stark ? G_MAXUINT16 / 5 * 4 : G_MAXUINT16 / 2);

      dim->end_index = (guint) strlen (stem) + 1;
      pango_attr_list_insert (attributes, dim);
    }
  gtk_label_set_text (self->key, brief && stem != NULL ? skip_shared_levels (key, stem) : key);
  gtk_label_set_ellipsize (self->key, brief ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_START);
  gtk_label_set_attributes (self->key, attributes);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->key), GTK_ACCESSIBLE_PROPERTY_LABEL, key, -1);
  g_free (self->whole_key);
  self->whole_key = g_steal_pointer (&key);
}

static char *
word_times (const SutKeyNode *node)
{
  if (node->n_left > 0 && node->n_left < node->n_keys)
    /* Translators: how many keys of a row are not linked yet, and how many it has. */
    return g_strdup_printf (_ ("%u of %u open"), node->n_left, node->n_keys);
  if (node->kind == SUT_KEY_NODE_GROUP)
    return g_strdup_printf (ngettext ("%u key", "%u keys", node->n_keys), node->n_keys);
  return g_strdup_printf (ngettext ("%u time", "%u times", node->n_keys), node->n_keys);
}

static char *
word_shape (const SutKeyTree *tree, guint rank)
{
  const SutKeyNode *node = sut_key_tree_get (tree, rank);
  SutTensor *first = sut_key_tree_get_entry (tree, rank)->tensor;

  if (node->kind == SUT_KEY_NODE_GROUP)
    return NULL;
  while (++rank < node->end)
    if (!sut_tensor_same_shape (first, sut_key_tree_get_entry (tree, rank)->tensor))
      return g_strdup (_ ("various"));
  return sut_word_shape (first);
}

void
sut_key_row_show (SutKeyRow *self, const SutKeyTree *tree, guint rank, gboolean open, gboolean brief)
{
  const SutKeyNode *node = sut_key_tree_get (tree, rank);
  gboolean is_key = node->kind == SUT_KEY_NODE_KEY;
  const char *arrow = open ? "pan-down-symbolic" : "pan-end-symbolic";

  gtk_widget_set_margin_start (GTK_WIDGET (self->arrow), (int) node->depth * INDENT);
  gtk_image_set_from_icon_name (self->arrow, is_key ? NULL : arrow);
  gtk_widget_set_can_target (GTK_WIDGET (self->arrow), !is_key);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->arrow), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  is_key ? "" : (open ? _ ("Collapse") : _ ("Expand")), -1);
  show_key (self, tree, node, brief);
  show_status (self, node);
  sut_label_take (self->times, word_times (node));
  gtk_widget_set_visible (GTK_WIDGET (self->times), !is_key);
  sut_label_take (self->shape, word_shape (tree, rank));
  gtk_widget_set_visible (GTK_WIDGET (self->shape), node->kind != SUT_KEY_NODE_GROUP && !brief);
  sut_widget_set_class (self, "group", node->kind == SUT_KEY_NODE_GROUP);
}

void
sut_key_row_show_drag (SutKeyRow *self, SutFit fit, gboolean hovered)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (self->key), fit == SUT_FIT_NO_DRAG);
  if (fit == SUT_FIT_NEVER && hovered)
    gtk_image_set_from_icon_name (self->icon, "action-unavailable-symbolic");
  sut_widget_set_class (self, "fits", fit == SUT_FIT_AS_IT_IS);
  sut_widget_set_class (self, "unfit", fit == SUT_FIT_NEVER);
  sut_widget_set_class (self, "hovered", hovered);
}

static void
arrow_pressed_cb (SutKeyRow *self, int count, double x, double y, GtkGesture *gesture)
{
  gtk_gesture_set_state (gesture, GTK_EVENT_SEQUENCE_CLAIMED);
  g_signal_emit (self, toggled_signal, 0);
}

static gboolean
query_tooltip_cb (GtkLabel *key, int x, int y, gboolean from_keyboard, GtkTooltip *tooltip)
{
  SutKeyRow *self = SUT_KEY_ROW (gtk_widget_get_parent (GTK_WIDGET (key)));

  if (sut_is_near_toast (GTK_WIDGET (key)))
    return FALSE;
  gtk_tooltip_set_text (tooltip, self->whole_key);
  return pango_layout_is_ellipsized (gtk_label_get_layout (key))
         || g_strcmp0 (gtk_label_get_text (key), self->whole_key) != 0;
}

static void
sut_key_row_finalize (GObject *object)
{
  g_free (SUT_KEY_ROW (object)->whole_key);
  G_OBJECT_CLASS (sut_key_row_parent_class)->finalize (object);
}

static void
sut_key_row_class_init (SutKeyRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_key_row_finalize;
  toggled_signal =
      g_signal_new ("toggled", SUT_TYPE_KEY_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-key-row.ui");
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, icon);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, key);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, arrow);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, times);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, remark);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, shape);
  gtk_widget_class_bind_template_callback (widget_class, query_tooltip_cb);
  gtk_widget_class_bind_template_callback (widget_class, arrow_pressed_cb);
}

static void
sut_key_row_init (SutKeyRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
