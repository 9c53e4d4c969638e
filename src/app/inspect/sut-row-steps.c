#include "config.h"

#include <glib/gi18n.h>
#include <string.h>

#include "app/inspect/sut-row-steps.h"
#include "core/analysis/sut-settings.h"
#include "core/io/sut-text.h"
#include "core/model/sut-keys.h"
#include "core/steps/sut-words.h"
#include "core/tensor/sut-pattern.h"

/* What a row can be; a step asks for all of some. */
enum
{
  ROOT = 1 << 0,
  KEY = 1 << 1,
  GROUP = 1 << 2,
  TENSORS = 1 << 3,
  AXIS = 1 << 4,
  MATRIX = 1 << 5,
  KERNELS = 1 << 6,
  POSITIONS = 1 << 7,
  TIED = 1 << 8,
  STACK = 1 << 9,
  CONFIG = 1 << 10,
  METADATA = 1 << 11,
};

static const struct
{
  const char *submenu; /* nullable */
  const char *label;
  guint needs;
  const char *words[4]; /* the step, in which "@" is the row */
} steps[] = {
  { NULL, N_ ("_Drop"), KEY, { "drop" } },
  { NULL, N_ ("_Keep Only This"), KEY, { "keep" } },
  { NULL, N_ ("_Select as the Whole Model"), KEY | GROUP, { "select" } },
  { NULL, N_ ("_Rename…"), KEY, { "rename", "@", "@" } },
  { NULL, N_ ("Choose _Layers…"), KEY | STACK, { "layers", "--stack", "@" } },
  { NULL, N_ ("Choose _Layers…"), ROOT, { "layers" } },
  { NULL, N_ ("New _Head…"), ROOT, { "head" } },
  { NULL, N_ ("Resize _Positions…"), POSITIONS, { "resize-positions", "@" } },
  { NULL, N_ ("_Input Channels…"), KERNELS, { "input-channels", "--tensor", "@" } },
  { NULL, N_ ("Keep Only _Weights…"), ROOT, { "weights-only" } },
  { NULL, N_ ("Set C_onfiguration…"), ROOT, { "config" } },
  { NULL, N_ ("Set _Metadata…"), ROOT, { "metadata" } },
  { NULL, N_ ("_Set Value…"), CONFIG, { "config", "@" } },
  { NULL, N_ ("_Set Value…"), METADATA, { "metadata", "@" } },
  { NULL, N_ ("_Expect…"), TENSORS, { "expect", "@" } },
  { N_ ("_Values"), N_ ("_Set…"), TENSORS, { "set", "@" } },
  { N_ ("_Values"), N_ ("_Initialise…"), TENSORS, { "init", "@" } },
  { N_ ("_Values"), N_ ("Sca_le…"), TENSORS, { "scale", "@" } },
  { N_ ("_Values"), N_ ("C_ast…"), TENSORS, { "cast", "@" } },
  { N_ ("_Values"), N_ ("_Tie…"), AXIS, { "tie", "@" } },
  { N_ ("_Values"), N_ ("_Untie…"), TIED, { "untie", "@" } },
  { N_ ("Sh_ape"), N_ ("S_lice…"), AXIS, { "slice", "@" } },
  { N_ ("Sh_ape"), N_ ("_Pad…"), AXIS, { "pad", "@" } },
  { N_ ("Sh_ape"), N_ ("Per_mute…"), MATRIX, { "permute", "@" } },
  { N_ ("Sh_ape"), N_ ("_Reshape…"), AXIS, { "reshape", "@" } },
  { N_ ("Sh_ape"), N_ ("Resize as P_ositions…"), MATRIX, { "resize-positions", "@" } },
  { N_ ("Sh_ape"), N_ ("Resize as the _Head…"), MATRIX, { "head", "--tensor", "@" } },
};

static guint
describe_tensor (const SutRow *row, const SutEntry *entry)
{
  int rank = entry->tensor->rank;
  gboolean is_table =
      rank >= 2
      && g_regex_match_simple ("pos(ition|_?emb)|wpe", entry->path->key, G_REGEX_CASELESS | G_REGEX_RAW, 0);

  return (rank >= 1 ? AXIS : 0) | (rank >= 2 ? MATRIX : 0) | (rank == 4 ? KERNELS : 0)
         | (is_table ? POSITIONS : 0)
         | (sut_checkpoint_get_tie (row->model->checkpoint, entry->tensor) != NULL ? TIED : 0);
}

static gboolean
is_stack (const SutRow *row)
{
  const SutOutlineNode *node = sut_outline_get (row->outline, row->node);

  for (guint i = row->node + 1; i < node->end && node->n_children > 1;
       i = sut_outline_get (row->outline, i)->end)
    if (sut_outline_get (row->outline, i)->entry == NULL
        && strpbrk (sut_outline_get (row->outline, i)->name, "0123456789") != NULL)
      return TRUE;
  return FALSE;
}

static guint
describe (const SutRow *row)
{
  const SutOutlineNode *node = sut_outline_get (row->outline, row->node);
  guint traits = (row->node == SUT_OUTLINE_ROOT ? ROOT : KEY) | (node->totals.tensors > 0 ? TENSORS : 0);

  if (row->is_setting)
    return g_str_has_prefix (node->key, SUT_SETTINGS_CONFIG) ? CONFIG : METADATA;
  if (node->entry == NULL)
    return traits | GROUP | (is_stack (row) ? STACK : 0);
  return traits | (node->entry->tensor != NULL ? describe_tensor (row, node->entry) : 0);
}

static gboolean
fits (gsize step, guint traits)
{
  return (traits & steps[step].needs) == steps[step].needs;
}

void
sut_row_steps_fill_menu (const SutRow *row, GMenu *menu)
{
  g_autoptr (GMenu) submenu = NULL;
  const char *title = NULL;
  guint traits = describe (row);

  /* Rebuilding a menu is slow, and most rows are like the one before. */
  if (GPOINTER_TO_UINT (g_object_get_data (G_OBJECT (menu), "traits")) == traits)
    return;
  g_object_set_data (G_OBJECT (menu), "traits", GUINT_TO_POINTER (traits));
  g_menu_remove_all (menu);
  for (gsize i = 0; i < G_N_ELEMENTS (steps); i++)
    {
      g_autofree char *action = g_strconcat ("inspect.step::", steps[i].words[0], NULL);

      if (!fits (i, traits))
        continue;
      if (g_strcmp0 (steps[i].submenu, title) != 0)
        {
          title = steps[i].submenu;
          g_clear_object (&submenu);
          submenu = g_menu_new ();
          g_menu_append_submenu (menu, _ (title), G_MENU_MODEL (submenu));
        }
      g_menu_append (submenu != NULL ? submenu : menu, _ (steps[i].label), action);
    }
}

/* Returns: (transfer full): what a step calls the row. */
static char *
dup_operand (const SutRow *row)
{
  const SutOutlineNode *node = sut_outline_get (row->outline, row->node);
  const char *below = strchr (node->key, '/');
  g_autofree char *group = NULL;

  if (row->is_setting)
    return g_strdelimit (g_strdup (below != NULL ? below + 1 : ""), describe (row) == CONFIG ? "/" : "", '.');
  if (row->node == SUT_OUTLINE_ROOT)
    return g_strdup ("*");
  if (node->entry != NULL)
    return sut_keys_dup_pattern (row->model->checkpoint, node->key);
  /* A leaf with the group's own key is a row of its own, and must not go with the group. */
  group = sut_pattern_escape_node (node->key);
  return sut_checkpoint_lookup (row->model->checkpoint, node->key) != NULL ? g_strconcat (group, ".*", NULL)
                                                                           : g_steal_pointer (&group);
}

static void
open_form (const SutRow *row, GtkWidget *widget, const char *name, const char *operand)
{
  g_autoptr (GString) line = g_string_new (name);
  guint traits = describe (row);
  gsize step = 0;

  while (step < G_N_ELEMENTS (steps) && !(fits (step, traits) && g_str_equal (steps[step].words[0], name)))
    step++;
  for (int i = 1; step < G_N_ELEMENTS (steps) && steps[step].words[i] != NULL && *operand != '\0'; i++)
    {
      g_string_append_c (line, ' ');
      sut_words_append (line, *steps[step].words[i] == '@' ? operand : steps[step].words[i]);
    }
  g_string_append_c (line, ' ');
  gtk_widget_activate_action_variant (widget, "win.add-step",
                                      g_variant_new_take_string (g_utf8_make_valid (line->str, -1)));
}

void
sut_row_step_start (const SutRow *row, GtkWidget *widget, SutDocument *document, const char *name)
{
  const SutOutlineNode *node = sut_outline_get (row->outline, row->node);
  g_autofree char *pattern =
      g_str_equal (name, "select") ? sut_pattern_escape_node (node->key) : dup_operand (row);
  g_autofree char *key = sut_text_printable (node->key);
  g_autofree char *toast = NULL;

  if (g_str_equal (name, "drop"))
    toast = g_strdup_printf (_ ("Dropped “%s”"), key);
  else if (g_str_equal (name, "keep"))
    toast = g_strdup_printf (_ ("Kept only “%s”"), key);
  else if (g_str_equal (name, "select"))
    toast = g_strdup_printf (_ ("“%s” is now the whole model"), key);
  if (toast != NULL)
    sut_document_push (document, (const char *[]){ name, "--", pattern, NULL },
                       &(SutReply){ .toast = toast });
  else
    open_form (row, widget, name, pattern);
}
