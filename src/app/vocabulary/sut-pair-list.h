/* The pairs of a comparison that pass a filter, as a GListModel that makes an item only when asked. */
#pragma once

#include "app/vocabulary/sut-comparison.h"

#define SUT_ANY_STATUS SUT_N_ROW_STATUSES

#define SUT_TYPE_PAIR_ITEM (sut_pair_item_get_type ())
G_DECLARE_FINAL_TYPE (SutPairItem, sut_pair_item, SUT, PAIR_ITEM, GObject)

struct _SutPairItem
{
  GObject parent_instance;

  SutComparison *comparison;
  const SutPair *pair;
};

#define SUT_TYPE_PAIR_LIST (sut_pair_list_get_type ())
G_DECLARE_FINAL_TYPE (SutPairList, sut_pair_list, SUT, PAIR_LIST, GObject)

/* Lists the pairs of @status whose text holds @query, in any case, or whose id it is. A space in @query
 * stands for `▁`. @comparison: (nullable) */
void sut_pair_list_set (SutPairList *self, SutComparison *comparison, SutRowStatus status, const char *query);
