#include "app/vocabulary/sut-slots.h"

struct _SutSlots
{
  GObject parent_instance;

  guint count;
};

static GType
get_item_type (GListModel *model)
{
  return G_TYPE_OBJECT;
}

static guint
get_n_items (GListModel *model)
{
  return SUT_SLOTS (model)->count;
}

static gpointer
get_item (GListModel *model, guint position)
{
  return position < SUT_SLOTS (model)->count ? g_object_new (G_TYPE_OBJECT, NULL) : NULL;
}

static void
list_model_init (GListModelInterface *iface)
{
  iface->get_item_type = get_item_type;
  iface->get_n_items = get_n_items;
  iface->get_item = get_item;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (SutSlots, sut_slots, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_LIST_MODEL, list_model_init))

void
sut_slots_set_count (SutSlots *self, guint count)
{
  guint before = self->count, common = MIN (before, count);

  self->count = count;
  if (count != before)
    g_list_model_items_changed (G_LIST_MODEL (self), common, before - common, count - common);
}

static void
sut_slots_class_init (SutSlotsClass *klass)
{
}

static void
sut_slots_init (SutSlots *self)
{
}
