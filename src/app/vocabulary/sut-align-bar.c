#include "config.h"

#include "app/vocabulary/sut-align-bar.h"

#include "core/io/sut-text.h"
#include "core/model/sut-vocab-axes.h"

#include <glib/gi18n.h>

/* In the order of the drop-down list. */
static const char *const init_names[] = { "random", "mean", "zero" };

struct _SutAlignBar
{
  AdwBin parent_instance;

  GtkStack *stack;
  GtkDropDown *init;
  GtkMenuButton *tensors_button;
  GtkBox *tensors;
  GtkSpinButton *pad_to;
  GtkSpinButton *seed;
  GtkWidget *apply;
  GtkLabel *outcome;
  GtkLabel *obstacle;

  GHashTable *skipped; /* the keys that the user has unticked */
  GPtrArray *keys;     /* of the tensors listed */
};

G_DEFINE_FINAL_TYPE (SutAlignBar, sut_align_bar, ADW_TYPE_BIN)

static void
count_tensors (SutAlignBar *self)
{
  g_autofree char *label = NULL;
  guint count = 0;

  for (guint i = 0; i < self->keys->len; i++)
    count += !g_hash_table_contains (self->skipped, self->keys->pdata[i]);
  label = g_strdup_printf (ngettext ("%u Tensor", "%u Tensors", count), count);
  gtk_menu_button_set_label (self->tensors_button, label);
}

static void
tensor_toggled_cb (SutAlignBar *self, GtkCheckButton *button)
{
  const char *key = g_object_get_data (G_OBJECT (button), "key");

  if (gtk_check_button_get_active (button))
    g_hash_table_remove (self->skipped, key);
  else
    g_hash_table_add (self->skipped, g_strdup (key));
  count_tensors (self);
}

static char *
describe_change (SutComparison *comparison, const SutVocabAxis *found)
{
  SutTensor *tensor = found->entry->tensor;
  const GPtrArray *tie = sut_checkpoint_get_tie (comparison->model->checkpoint, tensor);
  g_autofree gint64 *shape = g_memdup2 (tensor->shape, tensor->rank * sizeof (gint64));
  g_autofree char *before = sut_tensor_dup_shape_text (tensor);
  g_autofree char *after = NULL;

  shape[found->axis] = comparison->alignment->n_rows;
  after = sut_shape_to_text (tensor->rank, shape);
  if (tie == NULL)
    return g_strdup_printf ("%s → %s", before, after);
  return g_strdup_printf (ngettext ("%s → %s, with %u tied key", "%s → %s, with %u tied keys", tie->len - 1),
                          before, after, tie->len - 1);
}

static void
add_tensor (SutAlignBar *self, SutComparison *comparison, const SutVocabAxis *found)
{
  const char *key = found->entry->path->key;
  g_autofree char *name = sut_text_printable (key);
  g_autofree char *change = describe_change (comparison, found);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *title = g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 50, NULL);
  GtkWidget *detail = g_object_new (GTK_TYPE_LABEL, "label", change, "xalign", 0.0, NULL);
  GtkWidget *button = gtk_check_button_new ();

  gtk_widget_set_css_classes (detail, (const char *[]){ "caption", "dim-label", "numeric", NULL });
  gtk_widget_set_margin_start (box, 6);
  gtk_box_append (GTK_BOX (box), title);
  gtk_box_append (GTK_BOX (box), detail);
  gtk_check_button_set_child (GTK_CHECK_BUTTON (button), box);
  gtk_check_button_set_active (GTK_CHECK_BUTTON (button), !g_hash_table_contains (self->skipped, key));
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  g_object_set_data_full (G_OBJECT (button), "key", g_strdup (key), g_free);
  g_signal_connect_swapped (button, "toggled", G_CALLBACK (tensor_toggled_cb), self);
  gtk_box_append (self->tensors, button);
  g_ptr_array_add (self->keys, g_strdup (key));
}

static void
show_tensors (SutAlignBar *self, SutComparison *comparison)
{
  GtkWidget *child;

  while ((child = gtk_widget_get_first_child (GTK_WIDGET (self->tensors))) != NULL)
    gtk_box_remove (self->tensors, child);
  g_ptr_array_set_size (self->keys, 0);
  for (guint i = 0; i < comparison->axes->len; i++)
    add_tensor (self, comparison, &g_array_index (comparison->axes, SutVocabAxis, i));
  count_tensors (self);
}

void
sut_align_bar_set_comparison (SutAlignBar *self, SutComparison *comparison)
{
  int n_rows = (int) comparison->alignment->n_rows;
  g_autofree char *text = NULL;

  if (comparison->applied != NULL)
    {
      text = g_strdup_printf (ngettext ("Applied. The model now has this vocabulary, in %'d row.",
                                        "Applied. The model now has this vocabulary, in %'d rows.", n_rows),
                              n_rows);
      gtk_label_set_text (self->outcome, text);
      gtk_stack_set_visible_child_name (self->stack, "done");
    }
  else if (comparison->obstacle != NULL)
    {
      text = sut_text_printable (comparison->obstacle->message);
      gtk_label_set_text (self->obstacle, text);
      gtk_stack_set_visible_child_name (self->stack, "obstacle");
    }
  else
    {
      show_tensors (self, comparison);
      gtk_stack_set_visible_child_name (self->stack, "options");
    }
}

void
sut_align_bar_set_can_apply (SutAlignBar *self, gboolean can_apply)
{
  gtk_widget_set_sensitive (self->apply, can_apply);
}

gint64
sut_align_bar_get_pad_to (SutAlignBar *self)
{
  return gtk_spin_button_get_value_as_int (self->pad_to);
}

static void
add_number (GStrvBuilder *words, const char *option, GtkSpinButton *button, int fallback)
{
  g_autofree char *text = g_strdup_printf ("%d", gtk_spin_button_get_value_as_int (button));

  if (gtk_spin_button_get_value_as_int (button) != fallback)
    g_strv_builder_add_many (words, option, text, NULL);
}

GStrv
sut_align_bar_dup_words (SutAlignBar *self, const char *path)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  guint init = gtk_drop_down_get_selected (self->init);

  g_strv_builder_add_many (words, "vocab-align", path, NULL);
  if (init > 0)
    g_strv_builder_add_many (words, "--init", init_names[init], NULL);
  add_number (words, "--pad-to", self->pad_to, 1);
  add_number (words, "--seed", self->seed, 0);
  for (guint i = 0; i < self->keys->len; i++)
    if (g_hash_table_contains (self->skipped, self->keys->pdata[i]))
      g_strv_builder_add_many (words, "--skip-tensor", self->keys->pdata[i], NULL);
  return g_strv_builder_end (words);
}

static void
apply_clicked_cb (SutAlignBar *self)
{
  g_signal_emit_by_name (self, "apply");
}

static void
padding_changed_cb (SutAlignBar *self)
{
  g_signal_emit_by_name (self, "padding-changed");
}

static void
sut_align_bar_finalize (GObject *object)
{
  SutAlignBar *self = SUT_ALIGN_BAR (object);

  g_hash_table_unref (self->skipped);
  g_ptr_array_unref (self->keys);
  G_OBJECT_CLASS (sut_align_bar_parent_class)->finalize (object);
}

static void
sut_align_bar_class_init (SutAlignBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_align_bar_finalize;

  g_signal_new ("apply", SUT_TYPE_ALIGN_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("padding-changed", SUT_TYPE_ALIGN_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                0);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-align-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, stack);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, init);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, tensors_button);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, tensors);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, pad_to);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, seed);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, apply);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, outcome);
  gtk_widget_class_bind_template_child (widget_class, SutAlignBar, obstacle);
  gtk_widget_class_bind_template_callback (widget_class, apply_clicked_cb);
  gtk_widget_class_bind_template_callback (widget_class, padding_changed_cb);
}

static void
sut_align_bar_init (SutAlignBar *self)
{
  self->skipped = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->keys = g_ptr_array_new_with_free_func (g_free);
  gtk_widget_init_template (GTK_WIDGET (self));
}
