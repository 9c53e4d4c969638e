/* The matcher suggests links for the template's keys that are still open: from names, shapes, layer structure
 * and the links so far, or from the weights themselves. docs/matcher.md tells how it decides. */
#pragma once

#include "core/io/sut-json-writer.h"
#include "core/model/sut-links.h"

/* One link, as `link FROM... --to TO... [--axis N] [--then OP]...` would make it. Immutable. */
typedef struct
{
  GArray *sources;  /* positions (guint) in the source; several are joined, after the operations */
  GArray *targets;  /* positions (guint) in the template; several split the tensor, or share it */
  int axis;         /* along which they join or split; SUT_NO_AXIS otherwise */
  gint64 groups;    /* they do so head by head, in so many groups; else 0 */
  GStrv operations; /* OP words such as "transpose", for each source in turn; perhaps none, never NULL */
  SutLayering
      layering; /* the sources to stack, or the targets to unstack into, are those of each layer in turn */
  int layer_axis;
  guint n_layers;     /* 0 without layering */
  gboolean sure;      /* both the keys and the operations are beyond reasonable doubt */
  const char *reason; /* one translated sentence, the doubt if there is one; static, and holds no key */
} SutSuggestion;

/* Without keys or operations, for the matcher to fill in. Returns: (transfer full) */
SutSuggestion *sut_suggestion_new (void);
SutSuggestion *sut_suggestion_ref (SutSuggestion *self);
void sut_suggestion_unref (SutSuggestion *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSuggestion, sut_suggestion_unref)
/* Returns: where the number starts in which the keys of a @first layer and of the @next differ. */
gsize sut_suggestion_find_layer_number (const char *first, const char *next);
/* Writes one object, as an element of an array. @links are those that @self was suggested for. */
void sut_suggestion_write_json (const SutSuggestion *self, SutLinks *links, SutJsonWriter *json);

typedef enum
{
  SUT_MATCH_BY_NAMES,  /* reads no tensor, only each side's configuration */
  SUT_MATCH_BY_VALUES, /* reads every open tensor of both sides */
} SutMatchMethod;

/* @model is the one whose checkpoint is the source of @links. Slow and cancellable; any thread may call it.
 * Returns: (transfer full): of SutSuggestion, in the template's order. No two share a target. */
GPtrArray *sut_matcher_suggest (SutModel *model, SutLinks *links, SutMatchMethod method, SutJob *job,
                                GError **error);
