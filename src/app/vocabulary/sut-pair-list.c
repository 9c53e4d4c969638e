#include "app/vocabulary/sut-pair-list.h"

#include <string.h>

G_DEFINE_FINAL_TYPE (SutPairItem, sut_pair_item, G_TYPE_OBJECT)

static void
sut_pair_item_finalize (GObject *object)
{
  sut_comparison_unref (SUT_PAIR_ITEM (object)->comparison);
  G_OBJECT_CLASS (sut_pair_item_parent_class)->finalize (object);
}

static void
sut_pair_item_class_init (SutPairItemClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_pair_item_finalize;
}

static void
sut_pair_item_init (SutPairItem *self)
{
}

struct _SutPairList
{
  GObject parent_instance;

  SutComparison *comparison;
  GPtrArray *shown; /* of SutPair */
};

static GType
get_item_type (GListModel *model)
{
  return SUT_TYPE_PAIR_ITEM;
}

static guint
get_n_items (GListModel *model)
{
  return SUT_PAIR_LIST (model)->shown->len;
}

static gpointer
get_item (GListModel *model, guint position)
{
  SutPairList *self = SUT_PAIR_LIST (model);
  SutPairItem *item;

  if (position >= self->shown->len)
    return NULL;
  item = g_object_new (SUT_TYPE_PAIR_ITEM, NULL);
  item->comparison = sut_comparison_ref (self->comparison);
  item->pair = self->shown->pdata[position];
  return item;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (SutPairList, sut_pair_list, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

static void
filter (SutPairList *self, SutRowStatus status, const char *query)
{
  g_autofree char *folded = sut_comparison_fold (query);
  g_autoptr (GString) text = g_string_new (folded);
  gint64 id = G_MININT64;

  if (self->comparison->old->tokenizer->spelling == SUT_SPELLING_METASPACE)
    g_string_replace (text, " ", SUT_METASPACE, 0);
  g_ascii_string_to_signed (query, 10, 0, G_MAXINT32, &id, NULL);

  for (guint i = 0; i < self->comparison->pairs->len; i++)
    {
      SutPair *pair = &g_array_index (self->comparison->pairs, SutPair, i);

      if ((status == SUT_ANY_STATUS || pair->status == status)
          && (pair->old_row == id || pair->new_row == id || strstr (pair->folded, text->str) != NULL))
        g_ptr_array_add (self->shown, pair);
    }
}

void
sut_pair_list_set (SutPairList *self, SutComparison *comparison, SutRowStatus status, const char *query)
{
  guint n_removed = self->shown->len;

  /* Two signals: given both at once, GTK makes every new item to see whether it was there before. */
  g_ptr_array_set_size (self->shown, 0);
  g_list_model_items_changed (G_LIST_MODEL (self), 0, n_removed, 0);

  g_clear_pointer (&self->comparison, sut_comparison_unref);
  if (comparison == NULL || comparison->pairs == NULL)
    return;
  self->comparison = sut_comparison_ref (comparison);
  filter (self, status, query);
  g_list_model_items_changed (G_LIST_MODEL (self), 0, 0, self->shown->len);
}

static void
sut_pair_list_finalize (GObject *object)
{
  SutPairList *self = SUT_PAIR_LIST (object);

  g_clear_pointer (&self->comparison, sut_comparison_unref);
  g_ptr_array_unref (self->shown);
  G_OBJECT_CLASS (sut_pair_list_parent_class)->finalize (object);
}

static void
sut_pair_list_class_init (SutPairListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = sut_pair_list_finalize;
}

static void
sut_pair_list_init (SutPairList *self)
{
  self->shown = g_ptr_array_new ();
}
