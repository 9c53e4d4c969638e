#include "config.h"

#include <glib/gi18n.h>

#include "app/compare/sut-moved-rows.h"
#include "app/sut-task.h"
#include "app/widgets/sut-widget-utils.h"
#include "core/analysis/sut-norms.h"

#define MAX_ROWS 20

typedef struct
{
  SutTensor *a, *b;
  int axis;
} Search;

struct _SutMovedRows
{
  AdwBin parent_instance;

  GtkBox *box;

  Search search;
  SutTokenAxis tokens;
  GArray *moved; /* of SutMovedRow; NULL until they are known */
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutMovedRows, sut_moved_rows, ADW_TYPE_BIN)

static guint chosen_signal;

static void
clicked_cb (SutMovedRows *self, GtkWidget *button)
{
  guint index = 0;

  while ((button = gtk_widget_get_prev_sibling (button)) != NULL)
    index++;
  g_signal_emit (self, chosen_signal, 0, self->search.axis,
                 g_array_index (self->moved, SutMovedRow, index).row);
}

static void
add_button (SutMovedRows *self, const SutMovedRow *moved)
{
  g_autofree char *token = sut_token_axis_dup (&self->tokens, moved->row);
  g_autofree char *number = g_strdup_printf ("%" G_GINT64_FORMAT, moved->row);
  g_autofree char *tooltip = g_strdup_printf (_ ("Row %s moved by %.3g, which is %.3g of its norm"), number,
                                              moved->distance, moved->relative);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", token != NULL ? token : number, "tooltip-text", tooltip, NULL);

  g_signal_connect_swapped (button, "clicked", G_CALLBACK (clicked_cb), self);
  gtk_box_append (self->box, button);
}

static gpointer
search_run (gpointer input, SutJob *job, GError **error)
{
  Search *search = input;

  return sut_norms_find_moved (search->a, search->b, search->axis, MAX_ROWS, job, error);
}

/* The heatmaps read the same tensors, and tell of any error. */
static void
search_done (gpointer owner, gpointer result, const GError *error)
{
  SutMovedRows *self = owner;

  self->moved = result;
  for (guint i = 0; result != NULL && i < self->moved->len; i++)
    add_button (self, &g_array_index (self->moved, SutMovedRow, i));
  gtk_widget_set_visible (GTK_WIDGET (self), result != NULL && self->moved->len > 0);
}

static void
search_clear (Search *search)
{
  g_clear_pointer (&search->a, sut_tensor_unref);
  g_clear_pointer (&search->b, sut_tensor_unref);
}

static void
search_free (gpointer input)
{
  search_clear (input);
  g_free (input);
}

static void
resume (SutMovedRows *self)
{
  static const SutTaskType type = { search_run, search_done, search_free, (GDestroyNotify) g_array_unref };
  Search *search = &self->search;

  if (search->a != NULL && self->moved == NULL && self->task == NULL
      && gtk_widget_get_mapped (GTK_WIDGET (self)))
    sut_task_start (
        &self->task, &type, self,
        g_memdup2 (&(Search){ sut_tensor_ref (search->a), sut_tensor_ref (search->b), search->axis },
                   sizeof *search));
}

static void
pause_cb (SutMovedRows *self)
{
  sut_task_clear (&self->task);
}

static void
clear (SutMovedRows *self)
{
  sut_task_clear (&self->task);
  search_clear (&self->search);
  g_clear_pointer (&self->moved, g_array_unref);
}

static void
sut_moved_rows_dispose (GObject *object)
{
  clear (SUT_MOVED_ROWS (object));
  G_OBJECT_CLASS (sut_moved_rows_parent_class)->dispose (object);
}

static void
sut_moved_rows_class_init (SutMovedRowsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_moved_rows_dispose;
  chosen_signal = g_signal_new ("chosen", SUT_TYPE_MOVED_ROWS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 2, G_TYPE_INT, G_TYPE_INT64);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-moved-rows.ui");
  gtk_widget_class_bind_template_child (widget_class, SutMovedRows, box);
  gtk_widget_class_bind_template_callback (widget_class, resume);
  gtk_widget_class_bind_template_callback (widget_class, pause_cb);
}

static void
sut_moved_rows_init (SutMovedRows *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
sut_moved_rows_show (SutMovedRows *self, SutTensor *a, SutTensor *b, SutTokenAxis tokens)
{
  if (a == self->search.a && b == self->search.b && tokens.labels == self->tokens.labels)
    return;
  clear (self);
  sut_box_clear (self->box);
  self->tokens = tokens;
  if (a != NULL)
    self->search = (Search){ sut_tensor_ref (a), sut_tensor_ref (b), tokens.axis };
  gtk_widget_set_visible (GTK_WIDGET (self), a != NULL);
  resume (self);
}
