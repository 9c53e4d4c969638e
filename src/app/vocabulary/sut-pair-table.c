#include "config.h"

#include "app/vocabulary/sut-pair-table.h"

#include "app/vocabulary/sut-pair-list.h"

#include <glib/gi18n.h>

typedef enum
{
  COLUMN_OLD_ID,
  COLUMN_OLD_PIECE,
  COLUMN_STATUS,
  COLUMN_NEW_ID,
  COLUMN_NEW_PIECE,
  N_COLUMNS,
} Column;

static const char *const column_titles[N_COLUMNS] = { N_ ("Old ID"), N_ ("Old Piece"), N_ ("Status"),
                                                      N_ ("New ID"), N_ ("New Piece") };

static const SutRowStatus filters[] = { SUT_ANY_STATUS, SUT_ROW_KEPT, SUT_ROW_MOVED, SUT_ROW_NEW,
                                        SUT_ROW_DROPPED };

struct _SutPairTable
{
  GtkBox parent_instance;

  GtkBox *filter_box;
  GtkEditable *search;
  GtkStack *stack;
  GtkColumnView *columns;
  SutPairList *list;

  GtkToggleButton *buttons[G_N_ELEMENTS (filters)];
  GtkLabel *counts[G_N_ELEMENTS (filters)];
  SutComparison *comparison;
};

G_DEFINE_FINAL_TYPE (SutPairTable, sut_pair_table, GTK_TYPE_BOX)

static void
setup_cell_cb (GtkSignalListItemFactory *factory, GtkListItem *item, gpointer data)
{
  Column column = GPOINTER_TO_INT (data);
  GtkWidget *label = gtk_label_new (NULL);

  if (column == COLUMN_OLD_ID || column == COLUMN_NEW_ID)
    {
      gtk_label_set_xalign (GTK_LABEL (label), 1);
      gtk_label_set_width_chars (GTK_LABEL (label), 6);
      gtk_widget_add_css_class (label, "numeric");
      gtk_widget_add_css_class (label, "dim-label");
    }
  else if (column == COLUMN_STATUS)
    {
      gtk_label_set_width_chars (GTK_LABEL (label), 8);
      gtk_widget_set_valign (label, GTK_ALIGN_CENTER);
    }
  else
    {
      /* The widths of the columns must not follow the pieces that happen to be on screen. */
      gtk_label_set_xalign (GTK_LABEL (label), 0);
      gtk_label_set_ellipsize (GTK_LABEL (label), PANGO_ELLIPSIZE_END);
      gtk_label_set_max_width_chars (GTK_LABEL (label), 1);
      gtk_widget_add_css_class (label, "monospace");
    }
  gtk_list_item_set_child (item, label);
}

static char *
format_cell (const SutPairItem *item, Column column)
{
  gboolean is_old = column < COLUMN_STATUS;
  SutVocabulary *vocabulary = is_old ? item->comparison->alignment->old : item->comparison->alignment->new;
  int row = is_old ? item->pair->old_row : item->pair->new_row;
  const SutPiece *piece = sut_pieces_get (vocabulary->tokens, row);

  if (column == COLUMN_STATUS)
    return g_strdup (sut_row_status_get_title (item->pair->status));
  if (column == COLUMN_OLD_ID || column == COLUMN_NEW_ID)
    return row != SUT_NO_ID ? g_strdup_printf ("%d", row) : NULL;
  return piece != NULL ? sut_piece_dup_visible_text (piece) : NULL;
}

static void
bind_cell_cb (GtkSignalListItemFactory *factory, GtkListItem *list_item, gpointer data)
{
  SutPairItem *item = gtk_list_item_get_item (list_item);
  GtkWidget *label = gtk_list_item_get_child (list_item);
  g_autofree char *text = format_cell (item, GPOINTER_TO_INT (data));

  gtk_label_set_text (GTK_LABEL (label), text != NULL ? text : "");
  if (GPOINTER_TO_INT (data) == COLUMN_STATUS)
    gtk_widget_set_css_classes (
        label, (const char *[]){ "row-status", "chip", sut_row_status_get_id (item->pair->status), NULL });
}

static void
add_column (SutPairTable *self, Column column)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autoptr (GtkColumnViewColumn) view_column = NULL;

  g_signal_connect (factory, "setup", G_CALLBACK (setup_cell_cb), GINT_TO_POINTER (column));
  g_signal_connect (factory, "bind", G_CALLBACK (bind_cell_cb), GINT_TO_POINTER (column));
  view_column = gtk_column_view_column_new (_ (column_titles[column]), factory);
  gtk_column_view_column_set_expand (view_column, column == COLUMN_OLD_PIECE || column == COLUMN_NEW_PIECE);
  gtk_column_view_append_column (self->columns, view_column);
}

static void
refilter (SutPairTable *self)
{
  SutRowStatus status = SUT_ANY_STATUS;

  for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
    if (gtk_toggle_button_get_active (self->buttons[i]))
      status = filters[i];
  sut_pair_list_set (self->list, self->comparison, status, gtk_editable_get_text (self->search));
  gtk_stack_set_visible_child_name (
      self->stack, g_list_model_get_n_items (G_LIST_MODEL (self->list)) > 0 ? "list" : "none");
}

static void
filter_toggled_cb (SutPairTable *self, GtkToggleButton *button)
{
  if (gtk_toggle_button_get_active (button))
    refilter (self);
}

static void
stop_search_cb (SutPairTable *self)
{
  gtk_editable_set_text (self->search, "");
}

static void
add_filter (SutPairTable *self, gsize index)
{
  gboolean is_any = filters[index] == SUT_ANY_STATUS;
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *count = gtk_label_new (NULL);
  GtkWidget *title =
      gtk_label_new (is_any ? C_ ("vocabulary row", "All") : sut_row_status_get_title (filters[index]));
  GtkWidget *button = gtk_toggle_button_new ();

  gtk_widget_set_css_classes (count, (const char *[]){ "row-status", "numeric",
                                                       is_any ? NULL : sut_row_status_get_id (filters[index]),
                                                       NULL });
  gtk_widget_add_css_class (title, "caption");
  gtk_box_append (GTK_BOX (box), count);
  gtk_box_append (GTK_BOX (box), title);
  gtk_button_set_child (GTK_BUTTON (button), box);
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                  gtk_label_get_text (GTK_LABEL (title)), -1);
  gtk_toggle_button_set_group (GTK_TOGGLE_BUTTON (button), self->buttons[0]);
  gtk_toggle_button_set_active (GTK_TOGGLE_BUTTON (button), is_any);
  g_signal_connect_swapped (button, "toggled", G_CALLBACK (filter_toggled_cb), self);
  gtk_box_append (self->filter_box, button);

  self->buttons[index] = GTK_TOGGLE_BUTTON (button);
  self->counts[index] = GTK_LABEL (count);
}

void
sut_pair_table_set_comparison (SutPairTable *self, SutComparison *comparison)
{
  g_clear_pointer (&self->comparison, sut_comparison_unref);
  if (comparison != NULL && comparison->alignment != NULL)
    self->comparison = sut_comparison_ref (comparison);

  for (gsize i = 0; self->comparison != NULL && i < G_N_ELEMENTS (filters); i++)
    {
      gint64 count =
          filters[i] == SUT_ANY_STATUS ? comparison->pairs->len : comparison->alignment->counts[filters[i]];
      g_autofree char *text = g_strdup_printf ("%'d", (int) count);

      gtk_label_set_text (self->counts[i], text);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self->buttons[i]), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                      text, -1);
    }
  refilter (self);
}

void
sut_pair_table_start_search (SutPairTable *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

static void
sut_pair_table_finalize (GObject *object)
{
  g_clear_pointer (&SUT_PAIR_TABLE (object)->comparison, sut_comparison_unref);
  G_OBJECT_CLASS (sut_pair_table_parent_class)->finalize (object);
}

static void
sut_pair_table_class_init (SutPairTableClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = sut_pair_table_finalize;

  g_type_ensure (SUT_TYPE_PAIR_LIST);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-pair-table.ui");
  gtk_widget_class_bind_template_child (widget_class, SutPairTable, filter_box);
  gtk_widget_class_bind_template_child (widget_class, SutPairTable, search);
  gtk_widget_class_bind_template_child (widget_class, SutPairTable, stack);
  gtk_widget_class_bind_template_child (widget_class, SutPairTable, columns);
  gtk_widget_class_bind_template_child (widget_class, SutPairTable, list);
  gtk_widget_class_bind_template_callback (widget_class, refilter);
  gtk_widget_class_bind_template_callback (widget_class, stop_search_cb);
}

static void
sut_pair_table_init (SutPairTable *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (Column column = 0; column < N_COLUMNS; column++)
    add_column (self, column);
  for (gsize i = 0; i < G_N_ELEMENTS (filters); i++)
    add_filter (self, i);
}
