#include "core/analysis/match/sut-lexicon.h"

#include <string.h>

#define MAX_PHRASE_WORDS 5
#define MAX_PHRASE_LENGTH 40
/* Fewer letters than this are part of a longer word by chance. */
#define MIN_GLUED 3

/* Phrases are written without separators, so that `layer_norm` and `LayerNorm` are one. */
static const struct
{
  SutMeaning meaning;
  const char *phrases;
} lexicon[] = {
  { SUT_QUERY, "q query queries toq" },
  { SUT_KEY, "k key keys" },
  { SUT_VALUE, "v value values tov" },
  { SUT_QUERY | SUT_PAIRED, "wq" },
  { SUT_KEY | SUT_PAIRED, "wk" },
  { SUT_VALUE, "wv" },
  { SUT_QKV | SUT_FUSED, "qkv wqkv toqkv wpack querieskeysvalues" },
  { SUT_IN | SUT_LINEAR | SUT_CUSTOMARY, "inproj" },
  { SUT_IN, "in" },
  { SUT_QKV | SUT_FUSED | SUT_ATTENTION | SUT_CUSTOMARY, "cattn" },
  { SUT_QKV | SUT_FUSED | SUT_INTERLEAVED, "querykeyvalue linearqkv" },
  { SUT_KEY | SUT_VALUE | SUT_FUSED, "kv wkv tokv keysvalues" },
  { SUT_KEY | SUT_VALUE | SUT_FUSED | SUT_INTERLEAVED, "keyvalue" },
  { SUT_OUT, "o out output wo cproj toout" },
  { SUT_UP | SUT_FEED_FORWARD, "wi intermediate cfc fcin hto4h" },
  { SUT_UP, "up ups" },
  { SUT_DOWN, "down downs" },
  { SUT_DOWN | SUT_FEED_FORWARD, "4htoh" },
  { SUT_GATE, "gate gating router" },
  { SUT_GATE | SUT_UP | SUT_FUSED, "gateup" },
  { SUT_ATTENTION, "attn attention attentions att sa mha selfattn selfattention multiheadattention "
                   "multiheaddotproductattention" },
  { SUT_ATTENTION | SUT_CROSS, "ca cross crossattn crossattention xattn encoderattn encdecattention encattn "
                               "encoderdecoderattention srcattn multiheadattn attn2 contextattn "
                               "memoryattention" },
  { SUT_FEED_FORWARD, "mlp ffn ff ffw feedforward densereludense mlpblock moe" },
  { SUT_NORM, "norm norms ln bn gn layernorm layrnorm rmsnorm batchnorm groupnorm normalization "
              "layernormalization batchnormalization" },
  { SUT_NORM | SUT_FINAL, "lnf normf" },
  { SUT_LINEAR, "proj project projection projector dense linear lin fc pwconv pointwise" },
  { SUT_CONVOLUTION, "conv convs convolution" },
  { SUT_CONVOLUTION | SUT_DEPTHWISE, "dw dwconv depthwise" },
  { SUT_MODULATION, "mod modulation adaln" },
  { SUT_CONTENT, "content" },
  { SUT_TIME, "time timestep tembedder" },
  { SUT_COUNTS_DOWN, "refinenet" },
  { SUT_SHORTCUT, "shortcut short downsample downsampling downsampler downsamplers skip" },
  { SUT_EMBEDDING, "embed embeds embedding embeddings embedder emb embd stem" },
  { SUT_TOKEN, "token tokens tok word words" },
  { SUT_TOKEN | SUT_EMBEDDING, "wte embedin" },
  { SUT_POSITION, "pos position positions positional" },
  { SUT_POSITION | SUT_EMBEDDING, "wpe posembed posemb" },
  { SUT_SEGMENT, "tokentype tokentypes type segment" },
  { SUT_PATCH, "patch patches" },
  { SUT_CLASS, "cls class clstoken classtoken" },
  { SUT_RELATIVE, "rel relative relpos relativeattention" },
  { SUT_MASK, "mask masked masktoken" },
  { SUT_HEAD, "head heads lmhead classifier classification logits predictions score unembed embedout mlm" },
  { SUT_POOLER, "pooler pool pooled prelogits preclassifier" },
  { SUT_BEFORE, "pre before input init" },
  { SUT_AFTER, "post after" },
  { SUT_FINAL, "final last" },
  { SUT_ENCODER, "encoder enc" },
  { SUT_ENCODER | SUT_DOWN | SUT_LAYER, "inputblocks downblocks" },
  { SUT_MIDDLE, "midblock middleblock mid" },
  { SUT_DECODER, "decoder dec" },
  { SUT_DECODER | SUT_UP | SUT_LAYER, "outputblocks upblocks" },
  { SUT_TEXT, "text txt language textual context add added" },
  { SUT_VISION, "vision visual image img" },
  { SUT_AUDIO, "audio speech" },
  { SUT_LAYER_SCALE, "ls layerscale lambda gamma" },
  { SUT_EXPERT, "expert experts exps" },
  { SUT_EXPERT | SUT_SHARED, "shexp" },
  { SUT_SHARED, "shared" },
  { SUT_FREQUENCIES, "freqs freq invfreq" },
  { SUT_AMENDS, "lora scale scales gain absmax scb weightg weightu weightmask parametrizations" },
  { SUT_LOGARITHM, "log logs" },
  { SUT_SHADOW, "ema optimizer optstate expavg momentum paramstates teacher" },
  { SUT_LAYER | SUT_FILLER, "h layer layers block blocks blk resblocks stage stages unit encoderblock" },
  { SUT_FILLER, "model module origmod transformer params statedict net self backbone base parameter" },
};

static GHashTable *
get_phrases (void)
{
  static GHashTable *phrases;

  if (g_once_init_enter (&phrases))
    {
      GHashTable *table = g_hash_table_new (g_str_hash, g_str_equal);

      for (gsize i = 0; i < G_N_ELEMENTS (lexicon); i++)
        {
          g_autofree char **words = g_strsplit (lexicon[i].phrases, " ", -1);

          for (char **word = words; *word; word++)
            g_hash_table_insert (table, *word, (gpointer) &lexicon[i].meaning);
        }
      g_once_init_leave (&phrases, table);
    }
  return phrases;
}

static gboolean
is_letter (char c)
{
  return g_ascii_isalpha (c) || (guchar) c >= 0x80;
}

/* A word is a run of digits, or of letters up to where a capital starts the next. */
static const char *
find_word_end (const char *p, const char *end)
{
  gboolean digits = g_ascii_isdigit (*p);

  for (p++; p < end && (digits ? g_ascii_isdigit (*p) : is_letter (*p)); p++)
    if (g_ascii_isupper (*p) && (g_ascii_islower (p[-1]) || (p + 1 < end && g_ascii_islower (p[1]))))
      break;
  return p;
}

/* Reads the longest known phrase at @start, or else one word. Returns: its end. */
static const char *
read_phrase (const char *start, const char *end, SutWord *word)
{
  char text[MAX_PHRASE_LENGTH + 1];
  const char *p = start, *taken = NULL;
  gsize length = 0;

  for (int i = 0; i < MAX_PHRASE_WORDS && p < end && (is_letter (*p) || g_ascii_isdigit (*p)); i++)
    {
      const char *word_end = find_word_end (p, end);
      const SutMeaning *meaning;

      for (; p < word_end; p++)
        if (length < MAX_PHRASE_LENGTH)
          text[length++] = g_ascii_tolower (*p);
      text[length] = '\0';
      /* Joined, `to_k` would read as a token. */
      meaning = g_hash_table_lookup (get_phrases (), i > 0 && g_str_equal (text, "tok") ? "k" : text);
      if (meaning || !taken)
        {
          *word = (SutWord){ g_str_hash (text), meaning ? *meaning : 0 };
          g_strlcpy (word->start, text, sizeof word->start);
          taken = p;
        }
      p += p < end && (*p == '_' || *p == '-');
    }
  return taken;
}

static SutMeaning
look_up (const char *start, gsize length)
{
  g_autofree char *text = g_ascii_strdown (start, (gssize) length);
  const SutMeaning *meaning = g_hash_table_lookup (get_phrases (), text);

  return meaning ? *meaning : 0;
}

/* An unknown word may be two run together, as `kpos` and `outproj` are. Returns: where the first ends. */
static const char *
find_seam (const char *start, const char *end)
{
  gsize length = (gsize) (end - start);

  for (gsize i = 1; length <= MAX_PHRASE_LENGTH && i + MIN_GLUED <= length; i++)
    {
      SutMeaning first = look_up (start, i);

      if (first && (i >= MIN_GLUED || first & SUT_QKV) && look_up (start + i, length - i))
        return start + i;
    }
  return end;
}

gboolean
sut_words_start_alike (const SutWord *self, const SutWord *other)
{
  gsize length = MIN (strlen (self->start), strlen (other->start));

  return length >= MIN_GLUED && !(self->meaning && other->meaning)
         && strncmp (self->start, other->start, length) == 0;
}

SutMeaning
sut_lexicon_read (const char *name, gsize length, GArray *words)
{
  SutMeaning all = 0;

  for (const char *p = name, *end = name + length; p < end;)
    {
      gboolean is_number = g_ascii_isdigit (*p);
      const char *start = p;
      SutWord word = { 0 };

      if (!is_number && !is_letter (*p))
        {
          p++;
          continue;
        }
      p = read_phrase (start, end, &word);
      if (!word.meaning && !is_number)
        p = read_phrase (start, find_seam (start, p), &word);
      all |= word.meaning;
      if (words && (word.meaning || !is_number))
        g_array_append_val (words, word);
    }
  return all;
}

gsize
sut_lexicon_read_parameter (const char *key, SutParameter *parameter, SutStyle *style)
{
  static const struct
  {
    const char *name;
    SutParameter parameter;
    SutStyle style;
    gboolean as_suffix; /* as in `in_proj_weight` */
  } endings[] = {
    { "weight", SUT_PARAMETER_WEIGHT, SUT_STYLE_WEIGHT, TRUE },
    { "weights", SUT_PARAMETER_WEIGHT, SUT_STYLE_BARE, TRUE },
    { "kernel", SUT_PARAMETER_WEIGHT, SUT_STYLE_KERNEL, TRUE },
    { "w", SUT_PARAMETER_WEIGHT, SUT_STYLE_KERNEL, FALSE },
    { "embedding", SUT_PARAMETER_WEIGHT, SUT_STYLE_TABLE, FALSE },
    { "embeddings", SUT_PARAMETER_WEIGHT, SUT_STYLE_TABLE, FALSE },
    { "scale", SUT_PARAMETER_WEIGHT, SUT_STYLE_WEIGHT, FALSE },
    { "gamma", SUT_PARAMETER_WEIGHT, SUT_STYLE_WEIGHT, FALSE },
    { "g", SUT_PARAMETER_WEIGHT, SUT_STYLE_WEIGHT, FALSE },
    { "bias", SUT_PARAMETER_BIAS, SUT_STYLE_BARE, TRUE },
    { "biases", SUT_PARAMETER_BIAS, SUT_STYLE_BARE, FALSE },
    { "beta", SUT_PARAMETER_BIAS, SUT_STYLE_BARE, FALSE },
    { "offset", SUT_PARAMETER_BIAS, SUT_STYLE_BARE, FALSE },
    { "b", SUT_PARAMETER_BIAS, SUT_STYLE_BARE, FALSE },
    { "running_mean", SUT_PARAMETER_MEAN, SUT_STYLE_BARE, FALSE },
    { "moving_mean", SUT_PARAMETER_MEAN, SUT_STYLE_BARE, FALSE },
    { "_mean", SUT_PARAMETER_MEAN, SUT_STYLE_BARE, FALSE },
    { "mean", SUT_PARAMETER_MEAN, SUT_STYLE_BARE, FALSE },
    { "running_var", SUT_PARAMETER_VARIANCE, SUT_STYLE_BARE, FALSE },
    { "moving_variance", SUT_PARAMETER_VARIANCE, SUT_STYLE_BARE, FALSE },
    { "_variance", SUT_PARAMETER_VARIANCE, SUT_STYLE_BARE, FALSE },
    { "var", SUT_PARAMETER_VARIANCE, SUT_STYLE_BARE, FALSE },
    { "num_batches_tracked", SUT_PARAMETER_STEPS, SUT_STYLE_BARE, FALSE },
  };
  /* TensorFlow ends a variable's name so. */
  gsize length = strlen (key) - (g_str_has_suffix (key, ":0") ? 2 : 0);

  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    {
      gsize ending = strlen (endings[i].name), start = length - ending;

      if (ending > length || strncmp (key + start, endings[i].name, ending) != 0)
        continue;
      if (start > 0 && key[start - 1] != '.' && !(endings[i].as_suffix && key[start - 1] == '_'))
        continue;
      *parameter = endings[i].parameter;
      *style = endings[i].style;
      return start > 0 ? start - 1 : 0;
    }
  *parameter = SUT_PARAMETER_WEIGHT;
  *style = SUT_STYLE_BARE;
  return length;
}
