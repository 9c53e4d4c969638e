#include "config.h"

#include <glib/gi18n.h>

#include "app/keys/sut-key-row.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

struct _SutKeyRow
{
  GtkBox parent_instance;

  GtkImage *icon;
  GtkLabel *key;
  GtkWidget *tied;
  GtkLabel *shape;
};

G_DEFINE_FINAL_TYPE (SutKeyRow, sut_key_row, GTK_TYPE_BOX)

void
sut_key_row_show (SutKeyRow *self, const SutKeyColumn *column, guint rank, SutTensor *dragged,
                  gboolean hovered)
{
  static const struct
  {
    const char *icon, *label;
  } looks[] = {
    [SUT_KEY_FREE] = { NULL, N_ ("Not linked") },
    [SUT_KEY_MISMATCHED] = { "dialog-warning-symbolic", N_ ("Linked to another shape") },
    [SUT_KEY_TIED] = { "object-select-symbolic", N_ ("Tied to a linked key") },
    [SUT_KEY_LINKED] = { "object-select-symbolic", N_ ("Linked") },
  };
  SutEntry *entry = sut_key_column_get_entry (column, rank);
  SutKeyStatus status = sut_key_column_get_status (column, rank);
  gboolean unfit = dragged != NULL && !sut_tensor_same_shape (dragged, entry->tensor);
  g_autofree char *key = sut_text_printable (entry->path->key);

  gtk_label_set_text (self->key, key);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self->key), dragged == NULL);
  sut_label_take (self->shape, sut_word_shape (entry->tensor));
  gtk_widget_set_visible (self->tied, status == SUT_KEY_TIED);
  gtk_image_set_from_icon_name (self->icon,
                                unfit && hovered ? "action-unavailable-symbolic" : looks[status].icon);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->icon), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  _ (looks[status].label), -1);
  sut_widget_set_class (self, "done", !sut_key_column_is_left (column, rank));
  sut_widget_set_class (self, "mismatched", status == SUT_KEY_MISMATCHED);
  sut_widget_set_class (self, "unfit", unfit);
  sut_widget_set_class (self, "hovered", hovered);
}

static gboolean
query_tooltip_cb (GtkLabel *key, int x, int y, gboolean from_keyboard, GtkTooltip *tooltip)
{
  gtk_tooltip_set_text (tooltip, gtk_label_get_text (key));
  return pango_layout_is_ellipsized (gtk_label_get_layout (key));
}

static void
sut_key_row_class_init (SutKeyRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-key-row.ui");
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, icon);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, key);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, tied);
  gtk_widget_class_bind_template_child (widget_class, SutKeyRow, shape);
  gtk_widget_class_bind_template_callback (widget_class, query_tooltip_cb);
}

static void
sut_key_row_init (SutKeyRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
