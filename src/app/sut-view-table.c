#include "config.h"

#include <glib/gi18n.h>

#include "app/compare/sut-compare-view.h"
#include "app/inspect/sut-inspect-view.h"
#include "app/keys/sut-keys-view.h"
#include "app/sut-view-table.h"
#include "app/vocabulary/sut-vocabulary-view.h"

static const SutViewType view_types[] = {
  { "inspect", N_ ("Inspect"), "suture-inspect-symbolic", sut_inspect_view_new },

  { "compare", N_ ("Compare"), "suture-compare-symbolic", sut_compare_view_new },

  { "vocabulary", N_ ("Vocabulary"), "suture-vocabulary-symbolic", sut_vocabulary_view_new },

  { "keys", N_ ("Keys"), "suture-keys-symbolic", sut_keys_view_new },

  { NULL },
};

const SutViewType *
sut_view_types (void)
{
  return view_types;
}
