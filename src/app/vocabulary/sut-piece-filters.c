#include "config.h"

#include "app/vocabulary/sut-piece-filters.h"

#include "app/vocabulary/sut-step-draft.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/analysis/sut-script.h"

#include <glib/gi18n.h>
#include <string.h>

struct _SutPieceFilters
{
  GtkBox parent_instance;

  GtkBox *statuses, *kinds, *scripts;
  GtkMenuButton *menu;
  GtkButton *keep;

  GtkWidget *buttons[SUT_N_ROW_STATUSES];
  GtkLabel *counts[SUT_N_ROW_STATUSES];
  SutPieceFilter filter;
};

G_DEFINE_FINAL_TYPE (SutPieceFilters, sut_piece_filters, GTK_TYPE_BOX)

static void
announce (SutPieceFilters *self)
{
  guint count = 0;
  g_autofree char *label = NULL;

  for (guint i = 0; i < SUT_N_KINDS; i++)
    count += self->filter.kinds >> i & 1;
  for (guint i = 0; i < SUT_N_SCRIPTS; i++)
    count += self->filter.scripts[i];
  label = g_strdup_printf (ngettext ("%u Filter", "%u Filters", count), count);
  sut_menu_button_set_label (self->menu, count > 0 ? label : _ ("Filter"));
  sut_widget_set_class (self->menu, "accent", count > 0);
  g_signal_emit_by_name (self, "changed");
}

static guint
get_index (gpointer button)
{
  return GPOINTER_TO_UINT (g_object_get_data (button, "index"));
}

static void
status_toggled_cb (SutPieceFilters *self, GtkToggleButton *button)
{
  self->filter.statuses ^= 1U << get_index (button);
  announce (self);
}

static void
kind_toggled_cb (SutPieceFilters *self, GtkCheckButton *button)
{
  self->filter.kinds ^= 1U << get_index (button);
  announce (self);
}

static void
script_toggled_cb (SutPieceFilters *self, GtkCheckButton *button)
{
  self->filter.scripts[get_index (button)] = gtk_check_button_get_active (button);
  announce (self);
}

static void
add_status (SutPieceFilters *self, SutRowStatus status)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *count = gtk_label_new (NULL);
  GtkWidget *title = gtk_label_new (sut_row_status_get_title (status));
  GtkWidget *button = gtk_toggle_button_new ();

  gtk_widget_set_css_classes (
      count, (const char *[]){ "row-status", "numeric", sut_row_status_get_id (status), NULL });
  gtk_widget_add_css_class (title, "caption");
  gtk_box_append (GTK_BOX (box), count);
  gtk_box_append (GTK_BOX (box), title);
  gtk_button_set_child (GTK_BUTTON (button), box);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  sut_row_status_get_title (status), -1);
  g_object_set_data (G_OBJECT (button), "index", GUINT_TO_POINTER (status));
  g_signal_connect_swapped (button, "toggled", G_CALLBACK (status_toggled_cb), self);
  gtk_box_append (self->statuses, button);

  self->buttons[status] = button;
  self->counts[status] = GTK_LABEL (count);
}

/* @new: (nullable): the count on the new side. */
static GtkWidget *
add_check (GtkBox *parent, guint index, const char *title, gboolean active, guint old, const guint *new)
{
  GtkWidget *button = gtk_check_button_new ();
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 18);
  GtkWidget *count = gtk_label_new (NULL);

  sut_label_take (GTK_LABEL (count),
                  new != NULL ? g_strdup_printf ("%'u → %'u", old, *new) : sut_word_count (old));
  gtk_widget_set_css_classes (count, (const char *[]){ "caption", "dim-label", "numeric", NULL });
  gtk_widget_set_margin_start (box, 6);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "hexpand", TRUE, NULL));
  gtk_box_append (GTK_BOX (box), count);
  gtk_check_button_set_child (GTK_CHECK_BUTTON (button), box);
  gtk_check_button_set_active (GTK_CHECK_BUTTON (button), active);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, title, -1);
  g_object_set_data (G_OBJECT (button), "index", GUINT_TO_POINTER (index));
  gtk_box_append (parent, button);
  return button;
}

static void
show_kinds (SutPieceFilters *self, const SutPieceSheet *old, const SutPieceSheet *new)
{
  sut_box_clear (self->kinds);
  for (SutPieceKind kind = 0; kind < SUT_N_KINDS; kind++)
    if (old->kinds[kind] == 0 && (new == NULL || new->kinds[kind] == 0))
      self->filter.kinds &= ~(1U << kind);
    else
      g_signal_connect_swapped (add_check (self->kinds, kind, sut_piece_kind_get_title (kind),
                                           (self->filter.kinds >> kind & 1) != 0, old->kinds[kind],
                                           new != NULL ? &new->kinds[kind] : NULL),
                                "toggled", G_CALLBACK (kind_toggled_cb), self);
}

static int
compare_counts (gconstpointer a, gconstpointer b, gpointer data)
{
  const guint *counts = data;

  return (int) counts[*(const guint8 *) b] - (int) counts[*(const guint8 *) a];
}

static void
show_scripts (SutPieceFilters *self, const SutPieceSheet *old, const SutPieceSheet *new)
{
  guint8 order[SUT_N_SCRIPTS];
  guint counts[SUT_N_SCRIPTS];

  for (guint i = 0; i < SUT_N_SCRIPTS; i++)
    {
      order[i] = i;
      counts[i] = old->scripts[i] + (new != NULL ? new->scripts[i] : 0);
      self->filter.scripts[i] &= counts[i] > 0;
    }
  g_qsort_with_data (order, SUT_N_SCRIPTS, 1, compare_counts, counts);

  sut_box_clear (self->scripts);
  for (guint i = 0; i < SUT_N_SCRIPTS && counts[order[i]] > 0; i++)
    {
      GUnicodeScript script = order[i];
      g_autofree char *title = sut_script_dup_title (script);

      g_signal_connect_swapped (add_check (self->scripts, script, title, self->filter.scripts[script],
                                           old->scripts[script], new != NULL ? &new->scripts[script] : NULL),
                                "toggled", G_CALLBACK (script_toggled_cb), self);
    }
}

void
sut_piece_filters_set_comparison (SutPieceFilters *self, SutComparison *comparison)
{
  SutPieceFilter before = self->filter;

  gtk_widget_set_visible (GTK_WIDGET (self->statuses), comparison->alignment != NULL);
  for (SutRowStatus status = 0; comparison->alignment != NULL && status < SUT_N_ROW_STATUSES; status++)
    {
      g_autofree char *text = sut_word_count (comparison->alignment->counts[status]);

      gtk_label_set_text (self->counts[status], text);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self->buttons[status]),
                                      GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
    }
  gtk_button_set_label (self->keep, sut_step_draft_is (comparison->step, "vocab-trim")
                                        ? _ ("Keep Scripts")
                                        : _ ("Keep Only These"));
  show_kinds (self, comparison->old, comparison->new);
  show_scripts (self, comparison->old, comparison->new);
  if (memcmp (&before, &self->filter, sizeof before) != 0)
    announce (self);
}

const SutPieceFilter *
sut_piece_filters_get (SutPieceFilters *self)
{
  return &self->filter;
}

void
sut_piece_filters_clear_scripts (SutPieceFilters *self)
{
  gtk_menu_button_popdown (self->menu);
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self->scripts)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    gtk_check_button_set_active (GTK_CHECK_BUTTON (child), FALSE);
}

static void
sut_piece_filters_class_init (SutPieceFiltersClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_signal_new ("changed", SUT_TYPE_PIECE_FILTERS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-piece-filters.ui");
  gtk_widget_class_bind_template_child (widget_class, SutPieceFilters, statuses);
  gtk_widget_class_bind_template_child (widget_class, SutPieceFilters, kinds);
  gtk_widget_class_bind_template_child (widget_class, SutPieceFilters, scripts);
  gtk_widget_class_bind_template_child (widget_class, SutPieceFilters, menu);
  gtk_widget_class_bind_template_child (widget_class, SutPieceFilters, keep);
}

static void
sut_piece_filters_init (SutPieceFilters *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (SutRowStatus status = 0; status < SUT_N_ROW_STATUSES; status++)
    add_status (self, status);
  sut_let_buttons_shrink (self);
}
