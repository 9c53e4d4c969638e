#include "config.h"

#include <glib/gi18n.h>

#include "app/widgets/sut-bar.h"
#include "app/widgets/sut-ranking.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/io/sut-text.h"

struct _SutRanking
{
  GtkWidget parent_instance;

  GtkLabel *heading;
  GtkListBox *list;
  GtkLabel *rest;
  GtkSizeGroup *names;
  GtkSizeGroup *figures;
};

G_DEFINE_FINAL_TYPE (SutRanking, sut_ranking, GTK_TYPE_WIDGET)

static void
sut_ranking_dispose (GObject *object)
{
  gtk_widget_dispose_template (GTK_WIDGET (object), SUT_TYPE_RANKING);
  G_OBJECT_CLASS (sut_ranking_parent_class)->dispose (object);
}

static void
sut_ranking_class_init (SutRankingClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_ranking_dispose;

  gtk_widget_class_set_layout_manager_type (widget_class, GTK_TYPE_BOX_LAYOUT);
  gtk_widget_class_set_css_name (widget_class, "ranking");
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-ranking.ui");
  gtk_widget_class_bind_template_child (widget_class, SutRanking, heading);
  gtk_widget_class_bind_template_child (widget_class, SutRanking, list);
  gtk_widget_class_bind_template_child (widget_class, SutRanking, rest);
  gtk_widget_class_bind_template_child (widget_class, SutRanking, names);
  gtk_widget_class_bind_template_child (widget_class, SutRanking, figures);
}

static void
sut_ranking_init (SutRanking *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_ranking_reset (SutRanking *self, const char *heading)
{
  sut_list_box_clear (self->list);
  gtk_label_set_text (self->heading, heading);
  sut_ranking_set_rest (self, 0);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->list), GTK_ACCESSIBLE_PROPERTY_LABEL, heading, -1);
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
}

void
sut_ranking_add (SutRanking *self, guint node, const char *name, double fraction, char *figure)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, NULL);
  GtkWidget *name_label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_START,
                                        "max-width-chars", 56, NULL);
  GtkWidget *figure_label = g_object_new (GTK_TYPE_LABEL, "xalign", 1.0, "ellipsize",
                                          fraction < 0 ? PANGO_ELLIPSIZE_END : PANGO_ELLIPSIZE_NONE, NULL);
  GtkWidget *bar = sut_bar_new ();

  sut_label_take (GTK_LABEL (name_label), sut_text_printable (name));
  sut_label_take (GTK_LABEL (figure_label), figure);
  sut_bar_set_fraction (SUT_BAR (bar), fraction);
  gtk_widget_set_opacity (bar, fraction >= 0);
  gtk_widget_add_css_class (figure_label, "numeric");
  gtk_size_group_add_widget (self->names, name_label);
  gtk_size_group_add_widget (self->figures, figure_label);

  gtk_box_append (GTK_BOX (box), name_label);
  gtk_box_append (GTK_BOX (box), bar);
  gtk_box_append (GTK_BOX (box), figure_label);
  gtk_accessible_update_property (GTK_ACCESSIBLE (row), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (GTK_LABEL (name_label)), -1);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (row), "u", node);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (row), "outline.show");
  gtk_list_box_append (self->list, row);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
}

void
sut_ranking_set_rest (SutRanking *self, guint count)
{
  sut_label_take (self->rest, g_strdup_printf (ngettext ("And %u more", "And %u more", count), count));
  gtk_widget_set_visible (GTK_WIDGET (self->rest), count > 0);
}

void
sut_ranked_offer (GArray *top, guint limit, guint node, double weight)
{
  SutRanked ranked = { node, weight };
  guint place = top->len;

  while (place > 0 && g_array_index (top, SutRanked, place - 1).weight < weight)
    place--;
  if (place >= limit)
    return;
  g_array_insert_val (top, place, ranked);
  g_array_set_size (top, MIN (top->len, limit));
}
