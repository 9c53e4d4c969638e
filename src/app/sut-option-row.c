#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-chooser.h"
#include "app/sut-option-row.h"

struct _SutOptionRow
{
  GtkListBoxRow parent_instance;

  const SutOption *option;
  GtkSwitch *toggle;    /* for a switch */
  GtkDropDown *choices; /* for a choice or a dtype; its first item may stand for none */
  GPtrArray *entries;   /* for anything else; a repeated option always has an empty one last */

  GtkBox *top;
  GtkLabel *title;
  GtkLabel *help;
  GtkBox *lines;
};

G_DEFINE_FINAL_TYPE (SutOptionRow, sut_option_row, GTK_TYPE_LIST_BOX_ROW)

static guint changed_signal;

static void add_entry (SutOptionRow *self, const char *text);

static void
emit_changed (SutOptionRow *self)
{
  g_signal_emit (self, changed_signal, 0);
}

static void
describe (SutOptionRow *self, gpointer control)
{
  gtk_accessible_update_property (control, GTK_ACCESSIBLE_PROPERTY_LABEL, gtk_label_get_text (self->title),
                                  GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, gtk_label_get_text (self->help), -1);
}

static void
add_beside_title (SutOptionRow *self, gpointer control, const char *signal)
{
  describe (self, control);
  gtk_widget_set_valign (control, GTK_ALIGN_CENTER);
  gtk_box_append (self->top, control);
  gtk_widget_set_visible (GTK_WIDGET (self->lines), FALSE);
  g_signal_connect_object (control, signal, G_CALLBACK (emit_changed), self, G_CONNECT_SWAPPED);
}

static void
add_switch (SutOptionRow *self, gboolean active)
{
  self->toggle = GTK_SWITCH (gtk_switch_new ());
  gtk_switch_set_active (self->toggle, active);
  add_beside_title (self, self->toggle, "notify::active");
}

/* @value: (nullable) */
static void
add_choices (SutOptionRow *self, const char *value)
{
  const SutOption *option = self->option;
  GtkStringList *list = gtk_string_list_new (NULL);
  const char *wanted = value != NULL ? value : option->fallback;
  SutDtype dtype;

  if (option->fallback == NULL)
    gtk_string_list_append (list, option->flags & SUT_OPTION_REQUIRED ? _ ("Choose…") : _ ("Not set"));
  if (option->type == SUT_OPTION_CHOICE)
    gtk_string_list_splice (list, option->fallback == NULL, 0, option->choices);
  else
    for (int i = SUT_N_DTYPES - 1; i >= 0; i--)
      gtk_string_list_append (list, sut_dtype_name (i));
  if (option->type == SUT_OPTION_DTYPE && wanted != NULL && sut_dtype_parse (wanted, &dtype))
    wanted = sut_dtype_name (dtype);

  self->choices = GTK_DROP_DOWN (gtk_drop_down_new (G_LIST_MODEL (list), NULL));
  for (guint i = 0; gtk_string_list_get_string (list, i) != NULL; i++)
    if (g_strcmp0 (gtk_string_list_get_string (list, i), wanted) == 0)
      gtk_drop_down_set_selected (self->choices, i);
  add_beside_title (self, self->choices, "notify::selected");
}

static gboolean
is_repeated (const SutOption *option)
{
  return (option->flags & (SUT_OPTION_REPEATED | SUT_OPTION_GREEDY)) != 0;
}

static void
entry_changed_cb (SutOptionRow *self, GtkEditable *entry)
{
  gboolean is_last = entry == g_ptr_array_index (self->entries, self->entries->len - 1);

  if (is_repeated (self->option) && is_last && *gtk_editable_get_text (entry) != '\0')
    add_entry (self, "");
  emit_changed (self);
}

static void
path_chosen_cb (gpointer entry, const char *path)
{
  g_autofree char *text = g_filename_display_name (path);

  gtk_editable_set_text (entry, text);
}

static void
choose_file_cb (GtkWidget *entry)
{
  sut_choose (entry, SUT_CHOOSE_FILE, _ ("Choose a File"), NULL, path_chosen_cb);
}

static void
choose_folder_cb (GtkWidget *entry)
{
  sut_choose (entry, SUT_CHOOSE_FOLDER, _ ("Choose a Folder"), NULL, path_chosen_cb);
}

static void
add_chooser_button (GtkBox *line, GtkWidget *entry, const char *icon, const char *label, GCallback clicked)
{
  GtkWidget *button = gtk_button_new_from_icon_name (icon);

  gtk_widget_set_tooltip_text (button, label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  g_signal_connect_object (button, "clicked", clicked, entry, G_CONNECT_SWAPPED);
  gtk_box_append (line, button);
}

static void
add_entry (SutOptionRow *self, const char *text)
{
  const SutOption *option = self->option;
  GtkBox *line = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0));
  GtkWidget *entry = gtk_entry_new ();
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  const char *hint = option->fallback != NULL ? option->fallback : option->placeholder;

  gtk_editable_set_text (GTK_EDITABLE (entry), valid);
  gtk_entry_set_placeholder_text (GTK_ENTRY (entry), self->entries->len > 0 ? _ ("Another, if any") : hint);
  gtk_entry_set_activates_default (GTK_ENTRY (entry), TRUE);
  gtk_widget_set_hexpand (entry, TRUE);
  gtk_widget_add_css_class (entry, "monospace");
  describe (self, entry);
  g_signal_connect_object (entry, "changed", G_CALLBACK (entry_changed_cb), self, G_CONNECT_SWAPPED);
  g_ptr_array_add (self->entries, entry);

  gtk_widget_add_css_class (GTK_WIDGET (line), "linked");
  gtk_box_append (line, entry);
  if (option->type == SUT_OPTION_PATH)
    {
      add_chooser_button (line, entry, "document-open-symbolic", _ ("Choose a File"),
                          G_CALLBACK (choose_file_cb));
      add_chooser_button (line, entry, "folder-symbolic", _ ("Choose a Folder"),
                          G_CALLBACK (choose_folder_cb));
    }
  gtk_box_append (self->lines, GTK_WIDGET (line));
}

/* Returns: (transfer none) (nullable): NULL if the step may as well leave the option out. */
static const char *
get_choice (SutOptionRow *self)
{
  const char *value = gtk_string_object_get_string (gtk_drop_down_get_selected_item (self->choices));

  if (self->option->fallback == NULL)
    return gtk_drop_down_get_selected (self->choices) > 0 ? value : NULL;
  return g_str_equal (value, self->option->fallback) ? NULL : value;
}

void
sut_option_row_add_to_draft (SutOptionRow *self, SutStep *draft)
{
  if (self->toggle != NULL && gtk_switch_get_active (self->toggle))
    sut_step_add_to_draft (draft, self->option, "");
  if (self->choices != NULL && get_choice (self) != NULL)
    sut_step_add_to_draft (draft, self->option, get_choice (self));
  for (guint i = 0; i < self->entries->len; i++)
    {
      const char *text = gtk_editable_get_text (g_ptr_array_index (self->entries, i));

      if (*text != '\0')
        sut_step_add_to_draft (draft, self->option, text);
    }
}

static void
sut_option_row_finalize (GObject *object)
{
  g_ptr_array_unref (SUT_OPTION_ROW (object)->entries);

  G_OBJECT_CLASS (sut_option_row_parent_class)->finalize (object);
}

static void
sut_option_row_class_init (SutOptionRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_option_row_finalize;
  changed_signal =
      g_signal_new ("changed", SUT_TYPE_OPTION_ROW, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-option-row.ui");
  gtk_widget_class_bind_template_child (widget_class, SutOptionRow, top);
  gtk_widget_class_bind_template_child (widget_class, SutOptionRow, title);
  gtk_widget_class_bind_template_child (widget_class, SutOptionRow, help);
  gtk_widget_class_bind_template_child (widget_class, SutOptionRow, lines);
}

static void
sut_option_row_init (SutOptionRow *self)
{
  self->entries = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
sut_option_row_new (const SutOption *option, SutStep *draft)
{
  SutOptionRow *self = g_object_new (SUT_TYPE_OPTION_ROW, NULL);
  const char *const *values = sut_step_get_all (draft, option->name);
  gboolean is_positional = (option->flags & SUT_OPTION_POSITIONAL) != 0;
  g_autofree char *title =
      is_positional ? g_strdup (option->placeholder) : g_strconcat ("--", option->name, NULL);

  self->option = option;
  gtk_label_set_text (self->title, title != NULL ? title : option->name);
  gtk_label_set_text (self->help, _ (option->help));

  if (option->type == SUT_OPTION_SWITCH)
    add_switch (self, values[0] != NULL);
  else if ((option->type == SUT_OPTION_CHOICE || option->type == SUT_OPTION_DTYPE) && !is_repeated (option))
    add_choices (self, values[0]);
  else
    {
      for (guint i = 0; values[i] != NULL; i++)
        add_entry (self, values[i]);
      if (values[0] == NULL || is_repeated (option))
        add_entry (self, "");
    }
  return GTK_WIDGET (self);
}
