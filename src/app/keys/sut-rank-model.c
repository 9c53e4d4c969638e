#include "app/keys/sut-rank-model.h"

/* Past this many runs of rows that come or go, one fresh start costs less than a signal for each. */
#define MAX_CHANGES 256

struct _SutRankModel
{
  GObject parent_instance;

  GArray *ranks;
};

/* A run of rows that go, or one that comes. */
typedef struct
{
  guint row, removed, added;
} Change;

static GType
get_item_type (GListModel *model)
{
  return G_TYPE_OBJECT;
}

static guint
get_n_items (GListModel *model)
{
  return SUT_RANK_MODEL (model)->ranks->len;
}

static gpointer
get_item (GListModel *model, guint row)
{
  return row < get_n_items (model) ? g_object_new (G_TYPE_OBJECT, NULL) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (SutRankModel, sut_rank_model, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static guint
rank_at (const GArray *ranks, guint row)
{
  return row < ranks->len ? g_array_index (ranks, guint, row) : SUT_NO_RANK;
}

/* Returns: (transfer full): the changes that turn @old into @new, each in the rows that those before it
 * leave. */
static GArray *
list_changes (const GArray *old, const GArray *new)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (Change));

  for (guint i = 0, j = 0; i < old->len || j < new->len;)
    {
      Change change = { j, 0, 0 };

      for (; rank_at (old, i) < rank_at (new, j); i++)
        change.removed++;
      for (; change.removed == 0 && rank_at (new, j) < rank_at (old, i); j++)
        change.added++;
      if (change.removed + change.added > 0)
        g_array_append_val (changes, change);
      else
        i++, j++;
    }
  return changes;
}

void
sut_rank_model_set (SutRankModel *self, const GArray *ranks)
{
  g_autoptr (GArray) changes = list_changes (self->ranks, ranks);

  /* Given a removal and an addition in one signal, GTK would walk every new item. */
  if (changes->len > MAX_CHANGES)
    g_array_append_vals (g_array_set_size (changes, 0),
                         (Change[]){ { 0, self->ranks->len, 0 }, { 0, 0, ranks->len } }, 2);
  for (guint i = 0; i < changes->len; i++)
    {
      const Change *change = &g_array_index (changes, Change, i);

      if (change->removed > 0)
        g_array_remove_range (self->ranks, change->row, change->removed);
      else
        g_array_insert_vals (self->ranks, change->row, &g_array_index (ranks, guint, change->row),
                             change->added);
      g_list_model_items_changed (G_LIST_MODEL (self), change->row, change->removed, change->added);
    }
}

guint
sut_rank_model_get (SutRankModel *self, guint row)
{
  return rank_at (self->ranks, row);
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (*(const guint *) a > *(const guint *) b) - (*(const guint *) a < *(const guint *) b);
}

gboolean
sut_rank_model_find (SutRankModel *self, guint rank, guint *row)
{
  return g_array_binary_search (self->ranks, &rank, compare_ranks, row);
}

static void
sut_rank_model_finalize (GObject *object)
{
  g_array_unref (SUT_RANK_MODEL (object)->ranks);

  G_OBJECT_CLASS (sut_rank_model_parent_class)->finalize (object);
}

static void
sut_rank_model_class_init (SutRankModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_rank_model_finalize;
}

static void
sut_rank_model_init (SutRankModel *self)
{
  self->ranks = g_array_new (FALSE, FALSE, sizeof (guint));
}

SutRankModel *
sut_rank_model_new (void)
{
  return g_object_new (SUT_TYPE_RANK_MODEL, NULL);
}
