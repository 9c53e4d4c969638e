#include "config.h"

#include <glib/gi18n.h>

#include "app/heatmap/sut-label-loader.h"
#include "app/inspect/sut-extract.h"
#include "app/inspect/sut-group-summary.h"
#include "app/inspect/sut-inspect-view.h"
#include "app/inspect/sut-row-steps.h"
#include "app/inspect/sut-stats-strip.h"
#include "app/sut-chooser.h"
#include "app/sut-task.h"
#include "app/widgets/sut-split.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/analysis/sut-settings.h"
#include "core/io/sut-text.h"

struct _SutInspectView
{
  SutBrowser parent_instance;

  SutSplit *split;
  SutOutlineView *tree;
  GMenuModel *row_menu;
  GMenu *steps_menu;
  SutLabelLoader *labels;
  GtkLabel *heading;
  GtkLabel *subheading;
  GtkLabel *remarks;
  GtkStack *pages;
  SutHeatmapBoard *board;
  SutStatsStrip *stats;
  SutGroupSummary *summary;

  SutModel *model; /* that @outline was made of; the document may be ahead */
  SutOutline *outline;
  GHashTable *stored;  /* the tensors that the model had when it was opened */
  SutEntry *shown;     /* the leaf on the board */
  GPtrArray *settings; /* the outline's entries after the model's own */
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutInspectView, sut_inspect_view, SUT_TYPE_BROWSER)

static const SutOutlineNode *
node_at (SutInspectView *self, guint node)
{
  return node != SUT_OUTLINE_NONE ? sut_outline_get (self->outline, node) : NULL;
}

static const GPtrArray *
tie_of (SutInspectView *self, const SutEntry *entry)
{
  return entry != NULL && entry->tensor != NULL
             ? sut_checkpoint_get_tie (self->model->checkpoint, entry->tensor)
             : NULL;
}

static gboolean
is_setting (SutInspectView *self, guint node)
{
  return node != SUT_OUTLINE_ROOT
         && node_at (self, node_at (self, node)->end - 1)->item >= self->model->checkpoint->entries->len;
}

/* Not by its origin, which after `conform` is the template's entry. */
static gboolean
is_edited (SutInspectView *self, const SutEntry *entry)
{
  return entry->tensor != NULL ? !g_hash_table_contains (self->stored, entry->tensor)
                               : !sut_entry_has_original_leaf (entry);
}

/* The columns */

static GtkWidget *
create_marks (void)
{
  const char *const words[] = { _ ("tied"), _ ("edited") };
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    gtk_box_append (GTK_BOX (box),
                    g_object_new (GTK_TYPE_LABEL, "label", words[i], "valign", GTK_ALIGN_CENTER,
                                  "css-classes", (const char *[]){ "mark", i > 0 ? "accent" : NULL, NULL },
                                  NULL));
  return box;
}

static void
update_marks (gpointer owner, GtkWidget *cell, guint node)
{
  SutEntry *entry = node_at (owner, node)->entry;

  gtk_widget_set_visible (gtk_widget_get_first_child (cell), tie_of (owner, entry) != NULL);
  gtk_widget_set_visible (gtk_widget_get_last_child (cell),
                          entry != NULL && !is_setting (owner, node) && is_edited (owner, entry));
}

static void
update_shape (gpointer owner, GtkWidget *cell, guint index)
{
  const SutOutlineNode *node = node_at (owner, index);
  g_autofree char *count = sut_word_rough_count (node->totals.parameters);

  if (node->entry != NULL)
    sut_label_take (GTK_LABEL (cell), sut_word_contents (node->entry));
  else
    /* Translators: the sum of a group's parameters, in a narrow column. */
    sut_label_take (GTK_LABEL (cell), node->totals.tensors > 0 ? g_strdup_printf (_ ("Σ %s"), count) : NULL);
}

static void
update_type (gpointer owner, GtkWidget *cell, guint node)
{
  SutEntry *entry = node_at (owner, node)->entry;

  sut_label_take (GTK_LABEL (cell), entry != NULL ? sut_word_type (entry) : NULL);
}

static void
update_size (gpointer owner, GtkWidget *cell, guint node)
{
  const SutTotals *totals = &node_at (owner, node)->totals;

  sut_label_take (GTK_LABEL (cell), totals->tensors > 0 ? g_format_size (totals->size) : NULL);
}

static double
weigh_shape (gpointer owner, guint node)
{
  return node_at (owner, node)->totals.parameters;
}

static double
weigh_type (gpointer owner, guint node)
{
  SutEntry *entry = node_at (owner, node)->entry;

  return entry != NULL && entry->tensor != NULL ? (double) entry->tensor->dtype : -1;
}

static double
weigh_size (gpointer owner, guint node)
{
  return node_at (owner, node)->totals.size;
}

static const SutOutlineColumn columns[] = {
  { NULL, 0, 0, create_marks, update_marks },
  { N_ ("Shape"), 92, 270, sut_outline_cell_new_text, update_shape, weigh_shape },
  { N_ ("Type"), 62, 410, sut_outline_cell_new_text, update_type, weigh_type },
  { N_ ("Size"), 68, 340, sut_outline_cell_new_number, update_size, weigh_size },
};

/* The selected node */

static char *
describe_tie (const GPtrArray *tie, const SutEntry *entry)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  g_autofree char *list = NULL;

  for (guint i = 0; i < tie->len; i++)
    if (g_ptr_array_index (tie, i) != entry)
      g_ptr_array_add (keys, (gpointer) ((SutEntry *) g_ptr_array_index (tie, i))->path->key);
  list = sut_notes_list_names (keys);
  return g_strdup_printf (_ ("Tied to %s."), list);
}

static char *
describe_remarks (SutInspectView *self, SutEntry *entry)
{
  g_autoptr (GPtrArray) remarks = g_ptr_array_new_null_terminated (4, g_free, TRUE);
  g_autofree char *was = entry->origin != NULL ? sut_word_entry (entry->origin) : NULL;
  g_autofree char *now = sut_word_entry (entry);
  g_autofree char *text = NULL;

  if (tie_of (self, entry) != NULL)
    g_ptr_array_add (remarks, describe_tie (tie_of (self, entry), entry));
  if (entry->origin == NULL)
    g_ptr_array_add (remarks, g_strdup (_ ("Made by a step.")));
  else if (!g_str_equal (entry->origin->path->key, entry->path->key))
    g_ptr_array_add (remarks, g_strdup_printf (_ ("Its file calls it %s."), entry->origin->path->key));
  if (entry->origin != NULL && is_edited (self, entry))
    g_ptr_array_add (remarks, is_edited (self, entry->origin) || g_strcmp0 (was, now) == 0
                                  ? g_strdup (_ ("Edited by a step."))
                                  : g_strdup_printf (_ ("Edited; its file has %s."), was));

  if (remarks->len == 0)
    return NULL;
  text = g_strjoinv (" ", (char **) remarks->pdata);
  return sut_text_printable (text);
}

static char *
describe_group (SutInspectView *self, const SutOutlineNode *node)
{
  g_autofree char *path = NULL;

  if (node->parent != SUT_OUTLINE_NONE)
    return g_strdup_printf (ngettext ("A group of %u key", "A group of %u keys", node->n_leaves),
                            node->n_leaves);
  path = sut_text_printable (self->model->location->path);
  return g_strdup_printf ("%s · %s", self->model->location->format->title, path);
}

/* A step that leaves the tensor alone must not make its picture flicker. */
static void
show_leaf (SutInspectView *self, SutEntry *entry)
{
  if (entry == self->shown
      || (entry != NULL && self->shown != NULL && entry->tensor != NULL
          && entry->tensor == self->shown->tensor))
    return;
  g_clear_pointer (&self->shown, sut_entry_unref);
  self->shown = entry != NULL ? sut_entry_ref (entry) : NULL;
  sut_heatmap_board_show (self->board, entry);
}

static void
update_stats (SutInspectView *self)
{
  g_autoptr (SutTensor) selection = sut_heatmap_board_dup_selection (self->board);

  sut_stats_strip_show (self->stats,
                        selection != NULL     ? selection
                        : self->shown != NULL ? self->shown->tensor
                                              : NULL,
                        selection != NULL);
}

static void
update_tokens (SutInspectView *self)
{
  sut_heatmap_board_set_tokens (
      self->board,
      sut_label_loader_find (self->labels, self->model, self->shown != NULL ? self->shown->tensor : NULL),
      (SutTokenAxis){ 0 });
}

static SutRow
get_row (SutInspectView *self)
{
  guint node = sut_browser_get_selected (SUT_BROWSER (self));

  return (SutRow){ self->model, self->outline, node, is_setting (self, node) };
}

static void
selected_cb (SutInspectView *self)
{
  guint index = sut_browser_get_selected (SUT_BROWSER (self));
  const SutOutlineNode *node = node_at (self, index);
  char *remarks;
  SutRow row;

  gtk_widget_action_set_enabled (GTK_WIDGET (self), "inspect.extract",
                                 node != NULL && index != SUT_OUTLINE_ROOT);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "inspect.step", node != NULL);
  show_leaf (self, node != NULL ? node->entry : NULL);
  if (node == NULL)
    return;

  row = get_row (self);
  sut_row_steps_fill_menu (&row, self->steps_menu);
  update_tokens (self);
  remarks = node->entry != NULL && !row.is_setting ? describe_remarks (self, node->entry) : NULL;
  gtk_widget_set_visible (GTK_WIDGET (self->remarks), remarks != NULL);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->remarks), remarks);
  sut_label_take (self->remarks, remarks);
  sut_label_take (self->heading, sut_browser_dup_heading (SUT_BROWSER (self)));
  sut_label_take (self->subheading,
                  node->entry != NULL ? sut_word_entry (node->entry) : describe_group (self, node));

  if (node->entry == NULL)
    sut_group_summary_show (self->summary, self->model, self->outline, index);
  gtk_stack_set_visible_child_name (self->pages, node->entry != NULL ? "leaf" : "group");
}

static void
step_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutRow row = get_row (SUT_INSPECT_VIEW (widget));

  sut_row_step_start (&row, widget, sut_browser_get_document (SUT_BROWSER (widget)),
                      g_variant_get_string (parameter, NULL));
}

static void
extract_chosen_cb (gpointer widget, const char *path)
{
  SutInspectView *self = widget;
  SutRow row = get_row (self);

  sut_extract_start (widget, self->model, row.is_setting ? self->settings : NULL, node_at (self, row.node),
                     path);
}

static void
extract_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  const SutOutlineNode *node =
      node_at (SUT_INSPECT_VIEW (widget), sut_browser_get_selected (SUT_BROWSER (widget)));
  g_autofree char *file = sut_word_file_name (node->name, node->totals.tensors > 0 ? "safetensors" : "json");

  sut_choose (widget, SUT_CHOOSE_NEW_FILE, _ ("Extract"), file, extract_chosen_cb);
}

static void
reveal_action (GtkWidget *widget, const char *name, GVariant *parameter)
{
  SutInspectView *self = SUT_INSPECT_VIEW (widget);
  g_autoptr (GVariant) place = g_variant_ref (parameter);
  g_autoptr (GVariant) positions = NULL;
  const gint64 *index;
  const char *key;
  gsize count;
  guint node;

  g_variant_get (place, "(^&ay@ax)", &key, &positions);
  index = g_variant_get_fixed_array (positions, &count, sizeof *index);
  node = sut_outline_find (self->outline, key, FALSE);
  if (node == SUT_OUTLINE_NONE)
    node = sut_outline_find (self->outline, key, TRUE);
  sut_outline_view_show (self->tree,
                         node != SUT_OUTLINE_NONE ? node : sut_outline_find_nearest (self->outline, key));
  if (count > 0)
    sut_heatmap_board_go_to (self->board, index, (int) count);
}

/* Loading */

typedef struct
{
  SutModel *model;
  SutOutline *outline;
  GHashTable *stored;
  GPtrArray *settings;
} Loaded;

static gpointer
load_run (gpointer input, SutJob *job, GError **error)
{
  SutModel *model = input;
  SutCheckpoint *opened = sut_model_get_opened (model)->checkpoint;
  Loaded *loaded = g_new (Loaded, 1);
  GPtrArray *settings = sut_settings_list (model);
  g_autoptr (GPtrArray) entries = g_ptr_array_new ();

  /* The first call indexes the table, which the main thread should not have to do. */
  sut_checkpoint_get_ties (model->checkpoint);
  g_ptr_array_extend (entries, model->checkpoint->entries, NULL, NULL);
  g_ptr_array_extend (entries, settings, NULL, NULL);
  *loaded =
      (Loaded){ sut_model_ref (model), sut_outline_new (entries), g_hash_table_new (NULL, NULL), settings };
  for (guint i = 0; i < opened->entries->len; i++)
    g_hash_table_add (loaded->stored, sut_checkpoint_get (opened, i)->tensor);
  return loaded;
}

static void
loaded_free (gpointer data)
{
  Loaded *loaded = data;

  g_clear_pointer (&loaded->model, sut_model_unref);
  g_clear_pointer (&loaded->outline, sut_outline_unref);
  g_clear_pointer (&loaded->stored, g_hash_table_unref);
  g_clear_pointer (&loaded->settings, g_ptr_array_unref);
  g_free (loaded);
}

static void
load_done (gpointer owner, gpointer result, const GError *error)
{
  SutInspectView *self = owner;
  Loaded *loaded = result;
  Loaded previous = { self->model, self->outline, self->stored, self->settings };

  self->model = loaded->model;
  self->outline = loaded->outline;
  self->stored = loaded->stored;
  self->settings = loaded->settings;
  sut_browser_show_outline (SUT_BROWSER (self), self->outline, self->model->location->name);
  *loaded = previous;
  loaded_free (loaded);

  if (self->model->checkpoint->entries->len == 1 && sut_browser_get_selected (owner) == SUT_OUTLINE_ROOT)
    sut_outline_view_show (
        self->tree,
        sut_outline_find (self->outline, sut_checkpoint_get (self->model->checkpoint, 0)->path->key, FALSE));
}

static void
sut_inspect_view_reload (SutBrowser *browser)
{
  static const SutTaskType type = { load_run, load_done, (GDestroyNotify) sut_model_unref, loaded_free };
  SutInspectView *self = SUT_INSPECT_VIEW (browser);
  SutModel *model = sut_document_get_a (sut_browser_get_document (browser));

  sut_task_clear (&self->task);
  if (model != NULL && model != self->model)
    sut_task_start (&self->task, &type, self, sut_model_ref (model));
}

static void
sut_inspect_view_dispose (GObject *object)
{
  SutInspectView *self = SUT_INSPECT_VIEW (object);

  sut_task_clear (&self->task);
  G_OBJECT_CLASS (sut_inspect_view_parent_class)->dispose (object);
  g_clear_object (&self->labels);
  g_clear_pointer (&self->settings, g_ptr_array_unref);
  g_clear_pointer (&self->shown, sut_entry_unref);
  g_clear_pointer (&self->stored, g_hash_table_unref);
  g_clear_pointer (&self->outline, sut_outline_unref);
  g_clear_pointer (&self->model, sut_model_unref);
}

static void
sut_inspect_view_class_init (SutInspectViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_inspect_view_dispose;
  SUT_BROWSER_CLASS (klass)->reload = sut_inspect_view_reload;

  gtk_widget_class_install_action (widget_class, "inspect.step", "s", step_action);
  gtk_widget_class_install_action (widget_class, "inspect.extract", NULL, extract_action);
  gtk_widget_class_install_action (widget_class, "inspect.reveal", "(ayax)", reveal_action);

  g_type_ensure (SUT_TYPE_GROUP_SUMMARY);
  g_type_ensure (SUT_TYPE_SPLIT);
  g_type_ensure (SUT_TYPE_STATS_STRIP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-inspect-view.ui");
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, split);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, tree);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, row_menu);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, heading);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, subheading);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, remarks);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, pages);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, board);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, stats);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, summary);
  gtk_widget_class_bind_template_child (widget_class, SutInspectView, steps_menu);
  gtk_widget_class_bind_template_callback (widget_class, selected_cb);
  gtk_widget_class_bind_template_callback (widget_class, update_stats);
}

static void
sut_inspect_view_init (SutInspectView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_split_configure (self->split, 500, "inspect-split");
  sut_outline_view_set_up (self->tree, _ ("Parameters"), _ ("Search Parameters"), columns,
                           G_N_ELEMENTS (columns), self);
  sut_outline_view_set_menu (self->tree, self->row_menu);
  sut_outline_model_fold_repeats (sut_outline_view_get_model (self->tree));
  self->labels = g_object_new (SUT_TYPE_LABEL_LOADER, NULL);
  g_signal_connect_swapped (self->labels, "loaded", G_CALLBACK (update_tokens), self);
}

GtkWidget *
sut_inspect_view_new (SutDocument *document)
{
  SutInspectView *self = g_object_new (SUT_TYPE_INSPECT_VIEW, NULL);

  sut_browser_set_up (SUT_BROWSER (self), document, self->tree, self->board);
  selected_cb (self);
  return GTK_WIDGET (self);
}
