#include "config.h"

#include <glib/gi18n.h>

#include "app/widgets/sut-figures.h"

/* The same for every figure, so that the layout does not move when they arrive. */
#define FIGURE_CHARS 10

struct _SutFigures
{
  AdwBin parent_instance;
  GtkFlowBox *box;
};

G_DEFINE_FINAL_TYPE (SutFigures, sut_figures, ADW_TYPE_BIN)

static void
sut_figures_class_init (SutFiguresClass *klass)
{
  gtk_widget_class_set_css_name (GTK_WIDGET_CLASS (klass), "figures");
}

static void
sut_figures_init (SutFigures *self)
{
  self->box = g_object_new (GTK_TYPE_FLOW_BOX, "selection-mode", GTK_SELECTION_NONE, "homogeneous", TRUE,
                            "min-children-per-line", 2, "max-children-per-line", 8, "column-spacing", 10,
                            "row-spacing", 6, NULL);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self->box), GTK_ACCESSIBLE_PROPERTY_LABEL, _ ("Figures"),
                                  -1);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->box));
}

void
sut_figures_set_max_columns (SutFigures *self, guint columns)
{
  gtk_flow_box_set_max_children_per_line (self->box, columns);
}

void
sut_figures_clear (SutFigures *self)
{
  for (GtkFlowBoxChild *child; (child = gtk_flow_box_get_child_at_index (self->box, 0)) != NULL;)
    gtk_flow_box_remove (self->box, GTK_WIDGET (child));
}

static GtkWidget *
create_label (const char *text, const char *const *classes)
{
  return g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "width-chars", FIGURE_CHARS,
                       "max-width-chars", FIGURE_CHARS, "ellipsize", PANGO_ELLIPSIZE_END, "css-classes",
                       classes, NULL);
}

void
sut_figures_add (SutFigures *self, const char *caption, char *value)
{
  g_autofree char *text = value;
  GtkWidget *figure = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *number = create_label (text != NULL ? text : "…", (const char *[]){ "numeric", NULL });

  gtk_label_set_selectable (GTK_LABEL (number), TRUE);
  gtk_label_set_ellipsize (GTK_LABEL (number), PANGO_ELLIPSIZE_NONE);
  /* A selectable label that is merely not focusable swallows Tab. */
  gtk_widget_set_can_focus (number, FALSE);
  gtk_box_append (GTK_BOX (figure), create_label (caption, (const char *[]){ "caption", "dim-label", NULL }));
  gtk_box_append (GTK_BOX (figure), number);
  gtk_flow_box_append (self->box, figure);
  gtk_accessible_update_property (GTK_ACCESSIBLE (gtk_widget_get_parent (figure)),
                                  GTK_ACCESSIBLE_PROPERTY_LABEL, caption, -1);
}
