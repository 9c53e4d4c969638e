#include "config.h"

#include "app/vocabulary/sut-draft-bar.h"

#include "app/sut-message.h"
#include "app/vocabulary/sut-step-draft.h"
#include "app/vocabulary/sut-tensor-menu.h"
#include "app/vocabulary/sut-trim-panel.h"
#include "app/widgets/sut-room.h"
#include "app/widgets/sut-widget-utils.h"

#include <glib/gi18n.h>

#define MAX_WARNINGS 8

/* In the order of the drop-down list. */
static const char *const init_names[] = { "random", "mean", "pieces", "zero" };

struct _SutDraftBar
{
  GtkBox parent_instance;

  SutTrimPanel *trim;
  GtkWidget *warnings_area, *init_box, *seed_box;
  GtkBox *warnings;
  GtkStack *stack;
  GtkDropDown *init;
  GtkSpinButton *pad_to, *seed;
  SutTensorMenu *tensors;
  GtkLabel *outcome, *activity;

  SutStep *draft; /* NULL while the controls are being set */
};

G_DEFINE_FINAL_TYPE (SutDraftBar, sut_draft_bar, GTK_TYPE_BOX)

/* @value: (nullable) */
static void
revise (SutDraftBar *self, const char *option, const char *value)
{
  g_autoptr (SutStep) before = self->draft;

  if (before == NULL)
    return;
  self->draft = sut_step_draft_set (before, option, (const char *[]){ value, NULL });
  g_signal_emit_by_name (self, "revised");
}

static void
init_changed_cb (SutDraftBar *self)
{
  revise (self, "init", init_names[gtk_drop_down_get_selected (self->init)]);
}

static void
number_changed_cb (SutDraftBar *self, GtkSpinButton *button)
{
  g_autofree char *text = g_strdup_printf ("%d", gtk_spin_button_get_value_as_int (button));

  revise (self, button == self->seed ? "seed" : "pad-to", text);
}

static void
top_changed_cb (SutDraftBar *self)
{
  gint64 top = sut_trim_panel_get_top (self->trim);
  g_autofree char *text = top != SUT_TRIM_ALL ? g_strdup_printf ("%" G_GINT64_FORMAT, top) : NULL;

  revise (self, "top", text);
}

static void
tensor_toggled_cb (SutDraftBar *self, const char *option, const char *value, gboolean present)
{
  if (self->draft == NULL)
    return;
  sut_step_draft_toggle (&self->draft, option, value, present);
  g_signal_emit_by_name (self, "revised");
}

void
sut_draft_bar_set_draft (SutDraftBar *self, SutStep *draft)
{
  gboolean is_align = sut_step_draft_is (draft, "vocab-align");

  g_clear_pointer (&self->draft, sut_step_unref);
  if (draft == NULL)
    return;
  gtk_drop_down_set_selected (self->init, 0);
  gtk_spin_button_set_value (self->pad_to, 1);
  gtk_spin_button_set_value (self->seed, 0);
  gtk_widget_set_visible (self->init_box, is_align);
  gtk_widget_set_visible (self->seed_box, is_align);
  self->draft = sut_step_ref (draft);
}

SutStep *
sut_draft_bar_get_draft (SutDraftBar *self)
{
  return self->draft;
}

/* Once the step is applied, the list of steps has its warnings. */
static void
show_warnings (SutDraftBar *self, SutComparison *comparison)
{
  g_autoptr (SutNotes) warnings = sut_notes_new ();

  if (comparison->error != NULL)
    sut_notes_add (warnings, SUT_NOTE_WARNING, "%s", comparison->error->message);
  for (guint i = 0; !comparison->is_applied && comparison->notes != NULL && i < comparison->notes->len; i++)
    {
      const SutNote *note = comparison->notes->pdata[i];

      if (note->level == SUT_NOTE_WARNING)
        sut_notes_add (warnings, note->level, "%s", note->text);
    }
  sut_box_clear (self->warnings);
  sut_box_append_notes (self->warnings, warnings, MAX_WARNINGS);
  gtk_widget_set_visible (self->warnings_area, warnings->len > 0);
}

void
sut_draft_bar_set_comparison (SutDraftBar *self, SutComparison *comparison)
{
  show_warnings (self, comparison);
  sut_trim_panel_set_comparison (self->trim, comparison);
  if (comparison->draft != NULL)
    sut_tensor_menu_set_comparison (self->tensors, comparison);
  if (comparison->is_applied)
    {
      int n_rows = (int) comparison->alignment->n_rows;

      sut_label_take (
          self->outcome,
          g_strdup_printf (ngettext ("Applied. The model now has the new vocabulary, in %'d row.",
                                     "Applied. The model now has the new vocabulary, in %'d rows.", n_rows),
                           n_rows));
    }
  gtk_stack_set_visible_child_name (self->stack, comparison->is_applied      ? "applied"
                                                 : comparison->draft != NULL ? "draft"
                                                                             : "start");
}

void
sut_draft_bar_show_waiting (SutDraftBar *self)
{
  gtk_label_set_text (self->activity, sut_step_draft_has_corpus (self->draft) ? _ ("Counting the corpus…")
                                                                              : _ ("Trying the change…"));
  gtk_widget_set_visible (GTK_WIDGET (self->trim), FALSE);
  gtk_widget_set_visible (self->warnings_area, FALSE);
  gtk_stack_set_visible_child_name (self->stack, "waiting");
}

static void
sut_draft_bar_dispose (GObject *object)
{
  g_clear_pointer (&SUT_DRAFT_BAR (object)->draft, sut_step_unref);
  G_OBJECT_CLASS (sut_draft_bar_parent_class)->dispose (object);
}

static void
sut_draft_bar_class_init (SutDraftBarClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = sut_draft_bar_dispose;

  g_signal_new ("revised", SUT_TYPE_DRAFT_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);

  g_type_ensure (SUT_TYPE_TENSOR_MENU);
  g_type_ensure (SUT_TYPE_TRIM_PANEL);
  gtk_widget_class_set_template_from_resource (widget_class, APP_PATH "/sut-draft-bar.ui");
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, trim);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, warnings_area);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, init_box);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, seed_box);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, warnings);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, stack);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, init);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, pad_to);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, seed);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, tensors);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, outcome);
  gtk_widget_class_bind_template_child (widget_class, SutDraftBar, activity);
  gtk_widget_class_bind_template_callback (widget_class, init_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, number_changed_cb);
  gtk_widget_class_bind_template_callback (widget_class, tensor_toggled_cb);
  gtk_widget_class_bind_template_callback (widget_class, top_changed_cb);
}

static void
sut_draft_bar_init (SutDraftBar *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  sut_let_buttons_shrink (self);
}
