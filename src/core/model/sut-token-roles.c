#include "core/model/sut-token-roles.h"

#include <string.h>

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct
{
  const char *const *keys;
  const char *const *spellings;
} roles[SUT_N_ROLES] = {
  [SUT_ROLE_END] = { LIST ("eos_token", "sep_token"),
                     LIST ("</s>", "[SEP]", "<eos>", "[EOS]", "<|end_of_text|>", "<|endoftext|>") },
  [SUT_ROLE_BEGIN] = { LIST ("bos_token", "cls_token"),
                       LIST ("<s>", "[CLS]", "<bos>", "[BOS]", "<|begin_of_text|>", "<|startoftext|>",
                             "<|endoftext|>") },
  [SUT_ROLE_PADDING] = { LIST ("pad_token"), LIST ("<pad>", "[PAD]", "<|pad|>", "<|padding|>") },
  [SUT_ROLE_UNKNOWN] = { LIST ("unk_token"), LIST ("<unk>", "[UNK]") },
  [SUT_ROLE_MASK] = { LIST ("mask_token"), LIST ("<mask>", "[MASK]") },
};

static gint64
find_named (const SutPieces *tokens, const SutJson *file, const char *const *keys)
{
  for (guint i = 0; keys[i] != NULL; i++)
    {
      const SutJson *node = sut_json_member (file, keys[i]);
      const char *text =
          sut_json_string (sut_json_is (node, SUT_JSON_OBJECT) ? sut_json_member (node, "content") : node);

      if (text != NULL && sut_pieces_find (tokens, text) != SUT_NO_ID)
        return sut_pieces_find (tokens, text);
    }
  return SUT_NO_ID;
}

void
sut_token_roles_find (const SutPieces *tokens, const SutJson *settings, const SutJson *names,
                      gint64 rows[SUT_N_ROLES])
{
  for (int role = 0; role < SUT_N_ROLES; role++)
    {
      rows[role] = find_named (tokens, settings, roles[role].keys);
      if (rows[role] == SUT_NO_ID)
        rows[role] = find_named (tokens, names, roles[role].keys);
      for (guint i = 0; rows[role] == SUT_NO_ID && roles[role].spellings[i] != NULL; i++)
        rows[role] = sut_pieces_find (tokens, roles[role].spellings[i]);
    }
}

const char *
sut_token_role_get_key (SutTokenRole role)
{
  return roles[role].keys[0];
}

const char *const *
sut_token_role_get_keys (SutTokenRole role)
{
  return roles[role].keys;
}

gboolean
sut_token_role_from_id_key (const char *key, SutTokenRole *role)
{
  if (g_str_has_prefix (key, "forced_"))
    key += strlen ("forced_");
  for (*role = 0; *role < SUT_N_ROLES; (*role)++)
    for (const char *const *name = roles[*role].keys; *name != NULL; name++)
      if (g_str_has_prefix (key, *name) && g_str_equal (key + strlen (*name), "_id"))
        return TRUE;
  return FALSE;
}
