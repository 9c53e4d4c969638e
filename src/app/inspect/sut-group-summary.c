#include "config.h"

#include <glib/gi18n.h>

#include "app/inspect/sut-gallery.h"
#include "app/inspect/sut-group-summary.h"
#include "app/inspect/sut-health-list.h"
#include "app/inspect/sut-treemap.h"
#include "app/widgets/sut-figures.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

#define MAX_ROWS 200

struct _SutGroupSummary
{
  AdwBin parent_instance;

  GtkAdjustment *scroll;
  SutFigures *figures;
  SutGallery *gallery;
  SutTreemap *treemap;
  SutHealthList *health;
  GtkBox *sections;
};

G_DEFINE_FINAL_TYPE (SutGroupSummary, sut_group_summary, ADW_TYPE_BIN)

static void
sut_group_summary_class_init (SutGroupSummaryClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (SUT_TYPE_FIGURES);
  g_type_ensure (SUT_TYPE_GALLERY);
  g_type_ensure (SUT_TYPE_HEALTH_LIST);
  g_type_ensure (SUT_TYPE_TREEMAP);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-group-summary.ui");
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, scroll);
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, figures);
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, gallery);
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, treemap);
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, health);
  gtk_widget_class_bind_template_child (widget_class, SutGroupSummary, sections);
}

static void
sut_group_summary_init (SutGroupSummary *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* One figure for each type, with how many tensors have it; or the type itself, if all have the same. */
static void
add_types (SutGroupSummary *self, SutOutline *outline, guint group)
{
  g_autoptr (GHashTable) counts = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GList) types = NULL;

  for (guint i = group + 1; i < sut_outline_get (outline, group)->end; i++)
    {
      SutEntry *entry = sut_outline_get (outline, i)->entry;
      const char *type =
          entry != NULL && entry->tensor != NULL ? sut_tensor_get_type_name (entry->tensor) : NULL;

      if (type != NULL)
        g_hash_table_insert (counts, (gpointer) type,
                             GUINT_TO_POINTER (GPOINTER_TO_UINT (g_hash_table_lookup (counts, type)) + 1));
    }

  types = g_list_sort (g_hash_table_get_keys (counts), (GCompareFunc) sut_text_compare_natural);
  for (GList *type = types; type != NULL && g_list_position (types, type) < SUT_N_DTYPES; type = type->next)
    {
      g_autofree char *name = sut_text_printable (type->data);

      if (types->next == NULL)
        sut_figures_add (self->figures, _ ("Type"), g_steal_pointer (&name));
      else
        sut_figures_add (self->figures, name,
                         sut_word_count (GPOINTER_TO_UINT (g_hash_table_lookup (counts, type->data))));
    }
}

static void
show_figures (SutGroupSummary *self, SutModel *model, SutOutline *outline, guint group)
{
  const SutOutlineNode *node = sut_outline_get (outline, group);
  /* The settings below the root are no keys. */
  guint n_keys = group == SUT_OUTLINE_ROOT ? model->checkpoint->entries->len : node->n_leaves;

  sut_figures_clear (self->figures);
  sut_figures_add (self->figures, _ ("Parameters"), sut_word_count (node->totals.parameters));
  sut_figures_add (self->figures, _ ("Size"), g_format_size (node->totals.size));
  sut_figures_add (self->figures, _ ("Tensors"), sut_word_count (node->totals.tensors));
  add_types (self, outline, group);
  if (n_keys > node->totals.tensors)
    sut_figures_add (self->figures, _ ("Plain values"), sut_word_count (n_keys - node->totals.tensors));
}

static GtkGrid *
add_section (SutGroupSummary *self, const char *heading)
{
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 18, "row-spacing", 4, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", heading, "xalign", 0.0, "margin-bottom", 2, NULL);

  gtk_widget_add_css_class (label, "heading");
  gtk_grid_attach (GTK_GRID (grid), label, 0, -1, 2, 1);
  gtk_box_append (self->sections, grid);
  return GTK_GRID (grid);
}

/* @name is nullable. Takes over @value. */
static void
add_row (GtkGrid *grid, guint row, const char *name, char *value)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "wrap", TRUE, "wrap-mode",
                                   PANGO_WRAP_WORD_CHAR, "selectable", TRUE, NULL);

  sut_label_take (GTK_LABEL (label), value);
  gtk_grid_attach (grid, label, name != NULL, (int) row, name != NULL ? 1 : 2, 1);
  if (name == NULL)
    return;

  label = g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "yalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_MIDDLE,
                        "max-width-chars", 30, NULL);
  sut_label_take (GTK_LABEL (label), sut_text_printable (name));
  gtk_widget_add_css_class (label, "dim-label");
  gtk_grid_attach (grid, label, 0, (int) row, 1, 1);
}

/* Returns: how many of @count rows to add; a last line tells of the others. */
static guint
limit_rows (GtkGrid *grid, guint count)
{
  if (count > MAX_ROWS)
    add_row (grid, MAX_ROWS, NULL,
             g_strdup_printf (ngettext ("And %u more", "And %u more", count - MAX_ROWS), count - MAX_ROWS));
  return MIN (count, MAX_ROWS);
}

static void
add_notes (SutGroupSummary *self, const SutNotes *notes)
{
  GtkGrid *grid = add_section (self, _ ("Notes"));

  for (guint i = 0, count = limit_rows (grid, notes->len); i < count; i++)
    add_row (grid, i, NULL, sut_text_printable (((SutNote *) g_ptr_array_index (notes, i))->text));
}

static void
add_metadata (SutGroupSummary *self, const GPtrArray *metadata)
{
  GtkGrid *grid = add_section (self, _ ("Metadata"));

  for (guint i = 0, count = limit_rows (grid, metadata->len); i < count; i++)
    {
      SutEntry *entry = g_ptr_array_index (metadata, i);

      add_row (grid, i, entry->path->key, sut_word_contents (entry));
    }
}

static void
add_side_files (SutGroupSummary *self, const GPtrArray *files)
{
  GtkGrid *grid = add_section (self, _ ("Side Files"));

  for (guint i = 0, count = limit_rows (grid, files->len); i < count; i++)
    {
      SutSideFile *file = g_ptr_array_index (files, i);

      add_row (grid, i, file->name, g_format_size (sut_side_file_get_size (file)));
    }
}

void
sut_group_summary_show (SutGroupSummary *self, SutModel *model, SutOutline *outline, guint node)
{
  show_figures (self, model, outline, node);
  sut_gallery_show (self->gallery, outline, node);
  sut_treemap_show (self->treemap, outline, node);
  sut_health_list_set_model (self->health, model);
  gtk_widget_set_visible (gtk_widget_get_parent (GTK_WIDGET (self->treemap)),
                          sut_outline_get (outline, node)->totals.tensors > 1);
  gtk_widget_set_visible (GTK_WIDGET (self->health), node == SUT_OUTLINE_ROOT);
  gtk_adjustment_set_value (self->scroll, 0);

  sut_box_clear (self->sections);
  if (node != SUT_OUTLINE_ROOT)
    return;
  if (model->notes->len > 0)
    add_notes (self, model->notes);
  if (model->checkpoint->metadata->len > 0)
    add_metadata (self, model->checkpoint->metadata);
  if (model->side_files->len > 0)
    add_side_files (self, model->side_files);
}
