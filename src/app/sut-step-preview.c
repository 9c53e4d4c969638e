#include "config.h"

#include <glib/gi18n.h>

#include "app/sut-step-preview.h"
#include "app/sut-task.h"
#include "app/widgets/sut-thumbnail.h"
#include "app/widgets/sut-widget-utils.h"
#include "app/widgets/sut-wording.h"
#include "core/io/sut-text.h"

#define WIDTH 132
#define HEIGHT 84

struct _SutStepPreview
{
  GtkBox parent_instance;

  SutTask *task;
  GtkLabel *key;
  GtkPicture *before_picture, *after_picture;
  GtkLabel *before_label, *after_label;
};

G_DEFINE_FINAL_TYPE (SutStepPreview, sut_step_preview, GTK_TYPE_BOX)

/* Each array is before, then after. */
typedef struct
{
  SutCheckpoint *checkpoints[2];
  const char *key;
  SutTensor *tensors[2];
  SutHeatmap *heatmaps[2];
} Pictures;

static void
pictures_free (gpointer data)
{
  Pictures *pictures = data;

  for (int side = 0; side < 2; side++)
    {
      sut_checkpoint_unref (pictures->checkpoints[side]);
      g_clear_pointer (&pictures->heatmaps[side], sut_heatmap_free);
    }
  g_free (pictures);
}

static SutTensor *
find_tensor (SutCheckpoint *checkpoint, const char *key)
{
  const SutEntry *entry = sut_checkpoint_lookup (checkpoint, key);

  return entry != NULL ? entry->tensor : NULL;
}

/* The largest tensor that changed tells most; failing one, the largest that came or went. */
static void
choose_key (Pictures *pictures)
{
  gint64 best = 0;

  for (int side = 0; side < 2; side++)
    for (guint i = 0; i < pictures->checkpoints[side]->entries->len; i++)
      {
        const SutEntry *entry = sut_checkpoint_get (pictures->checkpoints[side], i);
        SutTensor *other = find_tensor (pictures->checkpoints[!side], entry->path->key);
        gint64 worth = entry->tensor == NULL || entry->tensor == other
                           ? 0
                           : entry->tensor->count + (other != NULL ? SUT_MAX_ELEMENTS : 0);

        if (worth > best)
          pictures->key = entry->path->key;
        best = MAX (best, worth);
      }
}

static gpointer
pictures_run (gpointer input, SutJob *job, GError **error)
{
  Pictures *pictures = input;

  choose_key (pictures);
  for (int side = 0; pictures->key != NULL && side < 2; side++)
    {
      SutTensor *tensor = find_tensor (pictures->checkpoints[side], pictures->key);

      pictures->tensors[side] = tensor;
      if (tensor != NULL && tensor->count > 0 && !sut_tensor_is_opaque (tensor))
        pictures->heatmaps[side] = sut_thumbnail_compute (tensor, WIDTH, HEIGHT, job, NULL);
    }
  return pictures;
}

static void
show_side (const Pictures *pictures, int side, GtkPicture *picture, GtkLabel *label)
{
  const SutHeatmap *both[] = { pictures->heatmaps[side], pictures->heatmaps[!side] };
  int density = gtk_widget_get_scale_factor (GTK_WIDGET (picture));
  g_autoptr (GdkPaintable) paintable =
      both[0] != NULL ? sut_thumbnail_paint (both, both[1] != NULL ? 2 : 1, WIDTH, HEIGHT, density) : NULL;
  g_autofree char *shape =
      pictures->tensors[side] != NULL ? sut_word_shape (pictures->tensors[side]) : g_strdup (_ ("absent"));

  gtk_picture_set_paintable (picture, paintable);
  sut_label_take (label, side == 0 ? g_strdup_printf (_ ("Before: %s"), shape)
                                   : g_strdup_printf (_ ("After: %s"), shape));
}

static void
pictures_done (gpointer owner, gpointer result, const GError *error)
{
  SutStepPreview *self = owner;
  const Pictures *pictures = result;

  if (pictures == NULL || pictures->key == NULL)
    return;
  sut_label_take (self->key, sut_text_printable (pictures->key));
  show_side (pictures, 0, self->before_picture, self->before_label);
  show_side (pictures, 1, self->after_picture, self->after_label);
  gtk_widget_set_visible (GTK_WIDGET (self), TRUE);
}

void
sut_step_preview_show (SutStepPreview *self, SutState *before, SutState *after)
{
  static const SutTaskType type = { pictures_run, pictures_done, pictures_free };
  Pictures *pictures;

  sut_task_clear (&self->task);
  gtk_widget_set_visible (GTK_WIDGET (self), FALSE);
  if (after == NULL)
    return;
  pictures = g_new0 (Pictures, 1);
  pictures->checkpoints[0] = sut_checkpoint_ref (before->model->checkpoint);
  pictures->checkpoints[1] = sut_checkpoint_ref (after->model->checkpoint);
  sut_task_start (&self->task, &type, self, pictures);
}

static void
sut_step_preview_dispose (GObject *object)
{
  sut_task_clear (&SUT_STEP_PREVIEW (object)->task);
  G_OBJECT_CLASS (sut_step_preview_parent_class)->dispose (object);
}

static void
sut_step_preview_class_init (SutStepPreviewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_step_preview_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-step-preview.ui");
  gtk_widget_class_bind_template_child (widget_class, SutStepPreview, key);
  gtk_widget_class_bind_template_child (widget_class, SutStepPreview, before_picture);
  gtk_widget_class_bind_template_child (widget_class, SutStepPreview, after_picture);
  gtk_widget_class_bind_template_child (widget_class, SutStepPreview, before_label);
  gtk_widget_class_bind_template_child (widget_class, SutStepPreview, after_label);
}

static void
sut_step_preview_init (SutStepPreview *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
