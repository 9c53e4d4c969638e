#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-message.h"
#include "app/sut-model-button.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/formats/sut-format.h"

#define MAX_NOTES 50
/* A longer name would not show in full even in a wide window. */
#define LONGEST_WHOLE_NAME 17

struct _SutModelButton
{
  AdwBin parent_instance;

  SutModel *model;
  gboolean is_narrow;

  GtkMenuButton *button;
  GtkLabel *letter;
  GtkLabel *name;
  GtkWidget *warning;
  GtkWidget *facts;
  GtkLabel *path;
  GtkLabel *totals;
  GtkBox *notes;
};

G_DEFINE_FINAL_TYPE (SutModelButton, sut_model_button, ADW_TYPE_BIN)

enum
{
  PROP_LETTER = 1,
  PROP_LABEL,
  PROP_MENU,
};

static char *
describe_totals (SutModel *model)
{
  SutTotals totals = sut_checkpoint_get_totals (model->checkpoint);
  g_autofree char *size = g_format_size (totals.size);
  g_autofree char *n_tensors = sut_word_count (totals.tensors);
  g_autofree char *n_parameters = sut_word_count (totals.parameters);
  g_autofree char *tensors =
      g_strdup_printf (ngettext ("%s tensor", "%s tensors", totals.tensors), n_tensors);
  g_autofree char *parameters =
      g_strdup_printf (ngettext ("%s parameter", "%s parameters", totals.parameters), n_parameters);

  return g_strdup_printf ("%s · %s\n%s · %s", model->checkpoint->format->title, size, tensors, parameters);
}

/* Counting walks the whole table, so it waits until somebody looks. */
static void
fill_facts (SutModelButton *self)
{
  g_autofree char *totals = NULL;

  if (self->model == NULL)
    return;
  totals = describe_totals (self->model);
  sut_label_set_message (self->path, self->model->location->path);
  gtk_label_set_text (self->totals, totals);
  sut_box_clear (self->notes);
  sut_box_append_notes (self->notes, sut_model_get_opened (self->model)->notes, MAX_NOTES);
  gtk_widget_set_visible (GTK_WIDGET (self->notes), sut_model_get_opened (self->model)->notes->len > 0);
}

static void
about_to_pop_up_cb (GtkMenuButton *button, gpointer data)
{
  fill_facts (data);
}

/* Returns: @name, which it may cut, without what tells least: a file's suffix, or else a model's owner. */
static const char *
abridge (char *name)
{
  char *dot = strrchr (name, '.');
  char *slash = strchr (name, '/');

  if (sut_format_for_suffix (name) == NULL || dot == NULL || dot == name)
    return slash != NULL && slash[1] != '\0' ? slash + 1 : name;
  *dot = '\0';
  return name;
}

static void
show_name (SutModelButton *self)
{
  g_autofree char *name = self->model != NULL ? sut_model_dup_title (self->model) : g_strdup (_ ("Open…"));
  g_autofree char *copy = g_strdup (name);
  gboolean is_whole = !self->is_narrow && g_utf8_strlen (name, -1) <= LONGEST_WHOLE_NAME;

  gtk_label_set_text (self->name, is_whole ? name : abridge (copy));
  gtk_label_set_ellipsize (self->name, self->model != NULL ? PANGO_ELLIPSIZE_MIDDLE : PANGO_ELLIPSIZE_END);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->name), GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->name), self->model != NULL ? name : NULL);
}

void
sut_model_button_set_narrow (SutModelButton *self, gboolean is_narrow)
{
  self->is_narrow = is_narrow;
  show_name (self);
}

void
sut_model_button_set_model (SutModelButton *self, SutModel *model)
{
  g_clear_pointer (&self->model, sut_model_unref);
  self->model = model != NULL ? sut_model_ref (model) : NULL;
  show_name (self);
  gtk_widget_set_visible (self->facts, model != NULL);
  gtk_widget_set_visible (
      self->warning, model != NULL && sut_notes_find_warning (sut_model_get_opened (model)->notes) != NULL);
}

void
sut_model_button_popup (SutModelButton *self)
{
  gtk_menu_button_popup (self->button);
}

static void
set_label (SutModelButton *self, const char *label)
{
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->button), label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
}

static void
set_menu (SutModelButton *self, GMenuModel *menu)
{
  gtk_menu_button_set_menu_model (self->button, menu);
  gtk_popover_menu_add_child (GTK_POPOVER_MENU (gtk_menu_button_get_popover (self->button)), self->facts,
                              "facts");
}

static void
sut_model_button_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  SutModelButton *self = SUT_MODEL_BUTTON (object);

  if (id == PROP_LETTER)
    gtk_label_set_text (self->letter, g_value_get_string (value));
  else if (id == PROP_LABEL)
    set_label (self, g_value_get_string (value));
  else
    set_menu (self, g_value_get_object (value));
}

static void
sut_model_button_dispose (GObject *object)
{
  g_clear_pointer (&SUT_MODEL_BUTTON (object)->model, sut_model_unref);

  G_OBJECT_CLASS (sut_model_button_parent_class)->dispose (object);
}

static void
sut_model_button_class_init (SutModelButtonClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  const GParamFlags flags = G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS;

  object_class->set_property = sut_model_button_set_property;
  object_class->dispose = sut_model_button_dispose;
  g_object_class_install_property (object_class, PROP_LETTER,
                                   g_param_spec_string ("letter", NULL, NULL, "", flags));
  g_object_class_install_property (object_class, PROP_LABEL,
                                   g_param_spec_string ("label", NULL, NULL, "", flags));
  g_object_class_install_property (object_class, PROP_MENU,
                                   g_param_spec_object ("menu", NULL, NULL, G_TYPE_MENU_MODEL, flags));

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-model-button.ui");
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, button);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, letter);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, name);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, warning);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, facts);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, path);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, totals);
  gtk_widget_class_bind_template_child (widget_class, SutModelButton, notes);
}

static void
sut_model_button_init (SutModelButton *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_menu_button_set_create_popup_func (self->button, about_to_pop_up_cb, self, NULL);
}
