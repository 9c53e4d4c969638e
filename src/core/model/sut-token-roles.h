/* What a special token is for. Families spell the same role differently: `<s>`, `[CLS]`, `<|begin_of_text|>`.
 */
#pragma once

#include "core/model/sut-token-layout.h"

/* Where one token has several roles, the earliest is its main one. */
typedef enum
{
  SUT_ROLE_END,
  SUT_ROLE_BEGIN,
  SUT_ROLE_PADDING,
  SUT_ROLE_UNKNOWN,
  SUT_ROLE_MASK,
  SUT_N_ROLES,
} SutTokenRole;

/* Sets @rows, for each role, to its row in @tokens or to SUT_NO_ID. @settings (tokenizer_config.json) and
 * @names (special_tokens_map.json) may be NULL; what they leave open goes by the usual spellings. */
void sut_token_roles_find (const SutPieces *tokens, const SutJson *settings, const SutJson *names,
                           gint64 rows[SUT_N_ROLES]);

/* "eos_token", ...: the role's key in tokenizer_config.json. */
const char *sut_token_role_get_key (SutTokenRole role);
/* Returns: (transfer none): that key, then those that some classes use instead ("sep_token"), then NULL. */
const char *const *sut_token_role_get_keys (SutTokenRole role);
/* Returns: whether @key, such as "eos_token_id", is where a configuration has the id of a @role. */
gboolean sut_token_role_from_id_key (const char *key, SutTokenRole *role);
