#include "core/model/sut-links.h"

#include <string.h>

#define PAGE_LENGTH 256

/* The links of a run of template keys. Sets of links share a page until one of them changes it. */
typedef struct
{
  SutLink *links[PAGE_LENGTH];
} Page;

struct _SutLinks
{
  SutCheckpoint *source;
  SutModel *template_model;
  SutKeyIndex *source_index;
  SutKeyIndex *template_index;
  guint n_pages;
  Page **pages;       /* NULL for a page without links */
  guint8 *page_owned; /* whether this set made the page, and so may still change it */
};

static void
page_clear (gpointer data)
{
  Page *page = data;

  for (guint i = 0; i < PAGE_LENGTH; i++)
    g_clear_pointer (&page->links[i], sut_link_unref);
}

static void
page_unref (Page *page)
{
  g_atomic_rc_box_release_full (page, page_clear);
}

static SutLinks *
links_alloc (SutCheckpoint *source, SutModel *template_model)
{
  SutLinks *self = g_atomic_rc_box_new0 (SutLinks);

  self->source = sut_checkpoint_ref (source);
  self->template_model = sut_model_ref (template_model);
  self->n_pages = template_model->checkpoint->entries->len / PAGE_LENGTH + 1;
  self->pages = g_new0 (Page *, self->n_pages);
  self->page_owned = g_new0 (guint8, self->n_pages);
  return self;
}

SutLinks *
sut_links_new (SutCheckpoint *source, SutModel *template_model)
{
  SutLinks *self = links_alloc (source, template_model);

  self->source_index = sut_key_index_new (source);
  self->template_index = sut_key_index_new (template_model->checkpoint);
  return self;
}

SutLinks *
sut_links_derive (SutLinks *base)
{
  SutLinks *self = links_alloc (base->source, base->template_model);

  self->source_index = sut_key_index_ref (base->source_index);
  self->template_index = sut_key_index_ref (base->template_index);
  for (guint i = 0; i < self->n_pages; i++)
    if (base->pages[i])
      self->pages[i] = g_atomic_rc_box_acquire (base->pages[i]);
  return self;
}

SutLinks *
sut_links_ref (SutLinks *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
links_clear (gpointer data)
{
  SutLinks *self = data;

  for (guint i = 0; i < self->n_pages; i++)
    g_clear_pointer (&self->pages[i], page_unref);
  g_free (self->pages);
  g_free (self->page_owned);
  sut_key_index_unref (self->source_index);
  sut_key_index_unref (self->template_index);
  sut_model_unref (self->template_model);
  sut_checkpoint_unref (self->source);
}

void
sut_links_unref (SutLinks *self)
{
  g_atomic_rc_box_release_full (self, links_clear);
}

SutCheckpoint *
sut_links_get_source (SutLinks *self)
{
  return self->source;
}

SutModel *
sut_links_get_template (SutLinks *self)
{
  return self->template_model;
}

SutKeyIndex *
sut_links_get_source_index (SutLinks *self)
{
  return self->source_index;
}

SutKeyIndex *
sut_links_get_template_index (SutLinks *self)
{
  return self->template_index;
}

const SutLink *
sut_links_get (SutLinks *self, guint target)
{
  const Page *page = self->pages[target / PAGE_LENGTH];

  return page ? page->links[target % PAGE_LENGTH] : NULL;
}

static Page *
own_page (SutLinks *self, guint index)
{
  Page *shared = self->pages[index];

  if (self->page_owned[index])
    return shared;
  self->pages[index] = g_atomic_rc_box_new0 (Page);
  self->page_owned[index] = TRUE;
  for (guint i = 0; shared && i < PAGE_LENGTH; i++)
    if (shared->links[i])
      self->pages[index]->links[i] = sut_link_ref (shared->links[i]);
  g_clear_pointer (&shared, page_unref);
  return self->pages[index];
}

void
sut_links_set (SutLinks *self, guint target, SutLink *link)
{
  SutLink **slot = &own_page (self, target / PAGE_LENGTH)->links[target % PAGE_LENGTH];
  g_autoptr (SutLink) replaced = *slot;

  *slot = link ? sut_link_ref (link) : NULL;
}

gboolean
sut_links_is_filled (SutLinks *self, guint target)
{
  const SutLink *link = sut_links_get (self, target);

  return link
         && sut_tensor_same_shape (link->tensor,
                                   sut_checkpoint_get (self->template_model->checkpoint, target)->tensor);
}

gboolean
sut_links_is_newly_filled (SutLinks *self, SutLinks *before, guint target)
{
  return sut_links_is_filled (self, target)
         && !(sut_links_get (before, target)
              && sut_link_equal (sut_links_get (before, target), sut_links_get (self, target)));
}

guint
sut_links_count_newly_filled (SutLinks *self, SutLinks *before)
{
  guint count = 0;

  for (guint i = 0; i < self->template_model->checkpoint->entries->len; i++)
    count += sut_links_is_newly_filled (self, before, i);
  return count;
}

static SutKeyFate *
fates_new (SutCheckpoint *checkpoint)
{
  SutKeyFate *fates = g_new0 (SutKeyFate, checkpoint->entries->len + 1);

  for (guint i = 0; i < checkpoint->entries->len; i++)
    fates[i] = (SutKeyFate){ sut_checkpoint_get (checkpoint, i)->tensor ? SUT_KEY_FREE : SUT_KEY_VALUE, i };
  return fates;
}

/* Lets each free key follow the first key that holds the same tensor and has @status. */
static void
follow_ties (SutKeyFate *fates, SutCheckpoint *checkpoint, SutKeyStatus status, SutKeyStatus follower_status)
{
  g_autoptr (GHashTable) leaders = g_hash_table_new (NULL, NULL);

  if (sut_checkpoint_get_ties (checkpoint)->len == 0)
    return;
  for (guint i = checkpoint->entries->len; i-- > 0;)
    if (fates[i].status == status)
      g_hash_table_insert (leaders, sut_checkpoint_get (checkpoint, i)->tensor, &fates[i]);
  for (guint i = 0; i < checkpoint->entries->len; i++)
    {
      const SutKeyFate *leader = g_hash_table_lookup (leaders, sut_checkpoint_get (checkpoint, i)->tensor);

      if (leader && fates[i].status < follower_status)
        fates[i] = (SutKeyFate){ follower_status, leader->leader };
    }
}

SutMapping *
sut_mapping_new (SutLinks *links)
{
  SutMapping *self = g_atomic_rc_box_new0 (SutMapping);
  SutCheckpoint *template_table = links->template_model->checkpoint;

  self->links = sut_links_ref (links);
  self->sources = fates_new (links->source);
  self->targets = fates_new (template_table);
  for (guint i = 0; i < template_table->entries->len; i++)
    {
      const SutLink *link = sut_links_get (links, i);
      SutKeyStatus status = sut_links_is_filled (links, i) ? SUT_KEY_LINKED : SUT_KEY_MISMATCHED;

      if (!link)
        continue;
      self->targets[i].status = status;
      for (guint j = 0; j < link->n_sources; j++)
        self->sources[link->sources[j]].status = MAX (self->sources[link->sources[j]].status, status);
    }
  follow_ties (self->sources, links->source, SUT_KEY_LINKED, SUT_KEY_TIED);
  follow_ties (self->targets, template_table, SUT_KEY_LINKED, SUT_KEY_TIED);
  follow_ties (self->sources, links->source, SUT_KEY_MISMATCHED, SUT_KEY_MISMATCHED);
  follow_ties (self->targets, template_table, SUT_KEY_MISMATCHED, SUT_KEY_MISMATCHED);
  return self;
}

SutMapping *
sut_mapping_ref (SutMapping *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
mapping_clear (gpointer data)
{
  SutMapping *self = data;

  g_free (self->sources);
  g_free (self->targets);
  sut_links_unref (self->links);
}

void
sut_mapping_unref (SutMapping *self)
{
  g_atomic_rc_box_release_full (self, mapping_clear);
}

static guint
count_fates (const SutKeyFate *fates, SutCheckpoint *checkpoint, SutKeyStatus status)
{
  guint count = 0;

  for (guint i = 0; i < checkpoint->entries->len; i++)
    count += fates[i].status == status;
  return count;
}

guint
sut_mapping_count_targets (SutMapping *self, SutKeyStatus status)
{
  return count_fates (self->targets, self->links->template_model->checkpoint, status);
}

/* Returns: (transfer full) (nullable): what @wrapped has before @bare, such as "model/". */
static char *
dup_prefix (const char *wrapped, const char *bare)
{
  gsize length = strlen (wrapped) - strlen (bare);

  if (strlen (wrapped) <= strlen (bare) || !sut_is_separator (wrapped[length - 1]))
    return NULL;
  for (const char *rest = wrapped + length; *bare; rest++, bare++)
    if (*rest != *bare && !(sut_is_separator (*rest) && sut_is_separator (*bare)))
      return NULL;
  return g_strndup (wrapped, length);
}

/* Returns: (transfer full) (nullable): the prefix, of the source's keys or else the template's, that is all
 * that most links change. */
static char *
find_prefix (SutLinks *self, gboolean in_source)
{
  SutCheckpoint *table = self->template_model->checkpoint;
  g_autoptr (GHashTable) votes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  guint n_filled = 0;

  for (guint i = 0; i < table->entries->len; i++)
    n_filled += sut_links_is_filled (self, i);
  for (guint i = 0; i < table->entries->len; i++)
    if (sut_links_is_filled (self, i))
      {
        const char *from = sut_checkpoint_get (self->source, sut_links_get (self, i)->sources[0])->path->key;
        const char *to = sut_checkpoint_get (table, i)->path->key;
        char *prefix = in_source ? dup_prefix (from, to) : dup_prefix (to, from);
        guint count = prefix ? GPOINTER_TO_UINT (g_hash_table_lookup (votes, prefix)) + 1 : 0;

        if (count > n_filled / 2)
          return prefix;
        if (prefix)
          g_hash_table_insert (votes, prefix, GUINT_TO_POINTER (count));
      }
  return NULL;
}

/* Either prefix may be NULL. */
static gboolean
find_namesake (SutLinks *self, const char *key, const char *source_prefix, const char *template_prefix,
               guint *target)
{
  g_autofree char *wrapped = template_prefix ? g_strconcat (template_prefix, key, NULL) : NULL;

  return sut_key_index_find (self->template_index, key, target)
         || (wrapped && sut_key_index_find (self->template_index, wrapped, target))
         || (source_prefix && g_str_has_prefix (key, source_prefix)
             && sut_key_index_find (self->template_index, key + strlen (source_prefix), target));
}

SutMapping *
sut_mapping_new_settled (SutLinks *open_links)
{
  g_autoptr (SutLinks) links = sut_links_derive (open_links);
  g_autoptr (SutMapping) so_far = sut_mapping_new (open_links);
  SutCheckpoint *source = sut_links_get_source (links);
  SutCheckpoint *table = sut_links_get_template (links)->checkpoint;
  g_autofree char *source_prefix = find_prefix (links, TRUE);
  g_autofree char *template_prefix = find_prefix (links, FALSE);

  for (guint i = 0; i < source->entries->len; i++)
    {
      const SutEntry *entry = sut_checkpoint_get (source, i);
      guint target;

      if (so_far->sources[i].status == SUT_KEY_FREE
          && find_namesake (links, entry->path->key, source_prefix, template_prefix, &target)
          && so_far->targets[target].status == SUT_KEY_FREE
          && !sut_tensor_same_shape (entry->tensor, sut_checkpoint_get (table, target)->tensor))
        {
          g_autoptr (SutLink) link = sut_link_new_direct (source, i);

          sut_links_set (links, target, link);
        }
    }
  return sut_mapping_new (links);
}
