#include "core/model/sut-token-layout.h"

#include <string.h>

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define FAIRSEQ_FILE_NAME "sentencepiece.bpe.model"

static const SutSpecialToken t5_tokens[] = {
  { "eos_token", "</s>" },
  { "pad_token", "<pad>" },
  { "unk_token", "<unk>" },
  { NULL },
};

static const SutSpecialToken xlm_roberta_tokens[] = {
  { "bos_token", "<s>" },   { "cls_token", "<s>" },  { "eos_token", "</s>" },  { "mask_token", "<mask>" },
  { "pad_token", "<pad>" }, { "sep_token", "</s>" }, { "unk_token", "<unk>" }, { NULL },
};

static const SutTokenLayout t5 = {
  .title = "T5",
  .model_types = LIST ("t5", "mt5", "umt5", "longt5", "switch_transformers"),
  .classes = LIST ("T5", "MT5"),
  .file_name = "spiece.model",
  .first_tokens = LIST ("<pad>", "</s>", "<unk>"),
  .n_sentinels = 100,
  .special_tokens = t5_tokens,
  .after_text = "</s>",
  .training = "--pad_id=0 --eos_id=1 --unk_id=2 --bos_id=-1",
};

static const SutTokenLayout xlm_roberta = {
  .title = "XLM-R",
  .model_types = LIST ("xlm-roberta", "xlm-roberta-xl", "xmod"),
  .classes = LIST ("XLMRoberta"),
  .file_name = FAIRSEQ_FILE_NAME,
  .first_tokens = LIST ("<s>", "<pad>", "</s>", "<unk>"),
  .n_replaced = 3,
  .last_token = "<mask>",
  .special_tokens = xlm_roberta_tokens,
  .before_text = "<s>",
  .after_text = "</s>",
  .training = "--unk_id=0 --bos_id=1 --eos_id=2 --pad_id=-1",
};

static const SutTokenLayout unknown = {
  .model_types = LIST ("camembert", "m2m_100", "marian", "mbart", "nllb-moe", "pegasus", "pegasus_x",
                       "plbart", "seamless_m4t", "seamless_m4t_v2", "speech_to_text", "xglm"),
  .classes = LIST ("Barthez", "Bartpho", "Camembert", "M2M100", "Marian", "MBart", "MBart50", "MLuke", "Nllb",
                   "Pegasus", "PLBart", "SeamlessM4T", "Speech2Text", "XGLM"),
  .is_unknown = TRUE,
};

static const SutTokenLayout albert = {
  .model_types = LIST ("albert", "bert-generation", "big_bird", "fnet", "reformer", "siglip", "xlnet"),
  .classes = LIST ("Albert", "BertGeneration", "BigBird", "FNet", "Reformer", "Siglip", "XLNet"),
  .file_name = "spiece.model",
};

static const SutTokenLayout deberta = {
  .model_types = LIST ("deberta-v2"),
  .classes = LIST ("DebertaV2"),
  .file_name = "spm.model",
};

static const SutTokenLayout plain = { 0 };

static const SutTokenLayout *const layouts[] = { &t5, &xlm_roberta, &unknown, &albert, &deberta };

const SutTokenLayout *
sut_token_layout_find (const char *model_type, const char *tokenizer_class, const char *file_name)
{
  const char *suffix = tokenizer_class != NULL ? strstr (tokenizer_class, "Tokenizer") : NULL;
  g_autofree char *family = suffix != NULL ? g_strndup (tokenizer_class, suffix - tokenizer_class) : NULL;

  for (gsize i = 0; family != NULL && i < G_N_ELEMENTS (layouts); i++)
    if (g_strv_contains (layouts[i]->classes, family))
      return layouts[i];
  for (gsize i = 0; model_type != NULL && i < G_N_ELEMENTS (layouts); i++)
    if (g_strv_contains (layouts[i]->model_types, model_type))
      return layouts[i];

  /* Every model that comes from fairseq shifts its pieces, each in its own way. */
  return file_name != NULL && g_str_has_suffix (file_name, FAIRSEQ_FILE_NAME) ? &unknown : &plain;
}

int
sut_token_layout_count_sentinels (const SutPieces *tokens)
{
  int count = 0;

  for (gint64 id = 0; id < sut_pieces_count (tokens); id++)
    if (sut_pieces_get (tokens, id) != NULL)
      count = MAX (count, sut_piece_get_sentinel (sut_pieces_get (tokens, id)) + 1);
  return count;
}

static void
append_special (SutPieces *tokens, const char *text, SutPieceType type)
{
  sut_pieces_append (tokens, &(SutPiece){ text, 0, type }, -1);
}

SutPieces *
sut_token_layout_apply (const SutTokenLayout *self, SutTokenizer *tokenizer, int n_sentinels)
{
  SutPieces *tokens = sut_pieces_new ();

  for (guint i = 0; self->n_replaced > 0 && self->first_tokens[i] != NULL; i++)
    append_special (tokens, self->first_tokens[i],
                    g_str_equal (self->first_tokens[i], "<unk>") ? SUT_PIECE_UNKNOWN : SUT_PIECE_CONTROL);
  for (gint64 id = self->n_replaced; id < sut_pieces_count (tokenizer->pieces); id++)
    sut_pieces_append (tokens, sut_pieces_get (tokenizer->pieces, id), -1);

  if (n_sentinels > 0 && sut_token_layout_count_sentinels (tokens) == 0)
    for (int number = n_sentinels - 1; number >= 0; number--)
      {
        g_autofree char *text = g_strdup_printf ("<extra_id_%d>", number);

        append_special (tokens, text, SUT_PIECE_CONTROL);
      }
  if (self->last_token != NULL && sut_pieces_find (tokens, self->last_token) == SUT_NO_ID)
    append_special (tokens, self->last_token, SUT_PIECE_CONTROL);
  return tokens;
}

gboolean
sut_token_layout_suits (const SutTokenLayout *self, SutTokenizer *tokenizer)
{
  guint n_found = 0;

  for (guint i = 0; self->first_tokens != NULL && self->first_tokens[i] != NULL; i++)
    {
      gint64 id = sut_pieces_find (tokenizer->pieces, self->first_tokens[i]);

      /* Pieces that are replaced may come in any order, but none may come again later. */
      if (self->n_replaced > 0 ? id >= self->n_replaced : id != i)
        return FALSE;
      n_found += id != SUT_NO_ID;
    }
  return n_found >= self->n_replaced;
}
