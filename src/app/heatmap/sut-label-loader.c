#include "app/heatmap/sut-label-loader.h"

#include "app/sut-task.h"

struct _SutLabelLoader
{
  GObject parent_instance;

  SutModel *model;
  SutTokenLabels *labels;
  SutTask *task;
};

G_DEFINE_FINAL_TYPE (SutLabelLoader, sut_label_loader, G_TYPE_OBJECT)

static guint loaded_signal;

static void
clear (SutLabelLoader *self)
{
  sut_task_clear (&self->task);
  g_clear_pointer (&self->labels, sut_token_labels_unref);
  g_clear_pointer (&self->model, sut_model_unref);
}

static void
sut_label_loader_dispose (GObject *object)
{
  clear (SUT_LABEL_LOADER (object));
  G_OBJECT_CLASS (sut_label_loader_parent_class)->dispose (object);
}

static void
sut_label_loader_class_init (SutLabelLoaderClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sut_label_loader_dispose;
  loaded_signal =
      g_signal_new ("loaded", SUT_TYPE_LABEL_LOADER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_label_loader_init (SutLabelLoader *self)
{
}

static gpointer
load_run (gpointer input, SutJob *job, GError **error)
{
  return sut_token_labels_new (input);
}

static void
load_done (gpointer owner, gpointer result, const GError *error)
{
  SUT_LABEL_LOADER (owner)->labels = result;
  g_signal_emit (owner, loaded_signal, 0);
}

SutTokenAxis
sut_label_loader_find (SutLabelLoader *self, SutModel *model, SutTensor *tensor)
{
  static const SutTaskType type = { load_run, load_done, (GDestroyNotify) sut_model_unref,
                                    (GDestroyNotify) sut_token_labels_unref };
  int axis;

  if (tensor == NULL)
    return (SutTokenAxis){ 0 };
  if (model != self->model)
    {
      clear (self);
      self->model = sut_model_ref (model);
      sut_task_start (&self->task, &type, self, sut_model_ref (model));
    }
  axis = sut_token_labels_find_axis (self->labels, tensor);
  return axis >= 0 ? (SutTokenAxis){ self->labels, axis, NULL } : (SutTokenAxis){ 0 };
}
