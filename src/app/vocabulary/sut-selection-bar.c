#include "config.h"

#include "app/vocabulary/sut-selection-bar.h"

#include "app/sut-message.h"
#include "app/sut-task.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/analysis/sut-neighbours.h"
#include "core/analysis/sut-script.h"

#include <glib/gi18n.h>

#define N_NEIGHBOURS 10

struct _SutSelectionBar
{
  GtkBox parent_instance;

  GtkLabel *title, *facts;
  GtkWidget *nearest;
  GtkBox *neighbours;

  SutPieceList *list;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutSelectionBar, sut_selection_bar, GTK_TYPE_BOX)

typedef struct
{
  SutPieceSheet *sheet;
  guint row;
} Request;

static void
free_request (gpointer data)
{
  sut_piece_sheet_unref (((Request *) data)->sheet);
  g_free (data);
}

static gpointer
neighbours_run (gpointer input, SutJob *job, GError **error)
{
  Request *request = input;
  SutPieceSheet *sheet = request->sheet;
  gint64 n_tokens = MAX (sut_pieces_count (sheet->vocabulary->tokens), request->row + 1);

  return sut_neighbours_find (sheet->table, sheet->axis, MIN (n_tokens, sheet->table->shape[sheet->axis]),
                              request->row, N_NEIGHBOURS, job, error);
}

static void
neighbour_clicked_cb (SutSelectionBar *self, GObject *button)
{
  sut_piece_list_select (self->list, GPOINTER_TO_UINT (g_object_get_data (button, "row")));
}

static void
add_neighbour (SutSelectionBar *self, const SutNeighbour *neighbour)
{
  g_autofree char *text = sut_piece_sheet_dup_text (sut_piece_list_get_sheet (self->list), neighbour->row);
  g_autofree char *cosine = g_strdup_printf ("%.2f", neighbour->cosine);
  g_autofree char *label = g_strjoin (" ", text, cosine, NULL);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", box, NULL);

  gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "label", text, "css-classes",
                                               (const char *[]){ "monospace", NULL }, NULL));
  gtk_box_append (GTK_BOX (box), g_object_new (GTK_TYPE_LABEL, "label", cosine, "css-classes",
                                               (const char *[]){ "dim-label", "numeric", NULL }, NULL));
  gtk_accessible_update_property (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
  g_object_set_data (G_OBJECT (button), "row", GUINT_TO_POINTER (neighbour->row));
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (neighbour_clicked_cb), self);
  gtk_box_append (self->neighbours, button);
}

static void
say (SutSelectionBar *self, const char *text)
{
  GtkWidget *label = sut_message_label_new (text, "dim-label");

  gtk_label_set_wrap (GTK_LABEL (label), FALSE);
  sut_box_clear (self->neighbours);
  gtk_box_append (self->neighbours, label);
}

static void
neighbours_done (gpointer owner, gpointer result, const GError *error)
{
  SutSelectionBar *self = owner;
  g_autoptr (GArray) neighbours = result;

  sut_box_clear (self->neighbours);
  if (neighbours == NULL || neighbours->len == 0)
    say (self, error != NULL ? error->message : _ ("This row has no direction to compare."));
  for (guint i = 0; neighbours != NULL && i < neighbours->len; i++)
    add_neighbour (self, &g_array_index (neighbours, SutNeighbour, i));
}

static const SutTaskType neighbours_task = { neighbours_run, neighbours_done, free_request,
                                             (GDestroyNotify) g_array_unref };

static void
show_piece (SutSelectionBar *self, SutPieceSheet *sheet, guint row)
{
  g_autofree char *id = g_strdup_printf (_ ("ID %u"), row);
  g_autofree char *script = sut_script_dup_title (sheet->rows[row].script);
  g_autofree char *score = sut_piece_sheet_dup_score (sheet, row);
  Request *request;

  sut_label_take (self->title, sut_piece_sheet_dup_text (sheet, row));
  sut_label_take (self->facts, g_strjoin (" · ", id, sut_piece_kind_get_title (sheet->rows[row].kind), script,
                                          score, NULL));
  if (!sut_piece_sheet_has_values (sheet, row))
    return;
  request = g_new (Request, 1);
  *request = (Request){ sut_piece_sheet_ref (sheet), row };
  say (self, _ ("Searching…"));
  sut_task_start (&self->task, &neighbours_task, self, request);
}

void
sut_selection_bar_show (SutSelectionBar *self, SutPieceList *list)
{
  guint count = list != NULL ? sut_piece_list_count_selected (list) : 0;

  self->list = list;
  sut_task_clear (&self->task);
  if (count == 1)
    show_piece (self, sut_piece_list_get_sheet (list), sut_piece_list_get_selected (list, 0));
  else
    {
      sut_label_take (self->title, g_strdup_printf (ngettext ("%'u piece", "%'u pieces", count), count));
      gtk_label_set_text (self->facts, "");
    }
  sut_widget_set_class (self->title, "monospace", count == 1);
  gtk_widget_set_visible (self->nearest, self->task != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self), count > 0);
}

static void
sut_selection_bar_dispose (GObject *object)
{
  sut_task_clear (&SUT_SELECTION_BAR (object)->task);
  G_OBJECT_CLASS (sut_selection_bar_parent_class)->dispose (object);
}

static void
sut_selection_bar_class_init (SutSelectionBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_selection_bar_dispose;

  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-selection-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SutSelectionBar, title);
  gtk_widget_class_bind_template_child (widget_class, SutSelectionBar, facts);
  gtk_widget_class_bind_template_child (widget_class, SutSelectionBar, nearest);
  gtk_widget_class_bind_template_child (widget_class, SutSelectionBar, neighbours);
}

static void
sut_selection_bar_init (SutSelectionBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_let_buttons_shrink (self);
}
