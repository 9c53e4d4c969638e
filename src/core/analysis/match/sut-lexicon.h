/* The field's words: what `wq`, `LayerNorm` or `gamma` means, whichever model it occurs in. */
#pragma once

#include <glib.h>

/* A set of the meanings below. */
typedef guint64 SutMeaning;

#define SUT_MEANS(bit) ((SutMeaning) 1 << (bit))

#define SUT_QUERY SUT_MEANS (0)
#define SUT_KEY SUT_MEANS (1)
#define SUT_VALUE SUT_MEANS (2)
#define SUT_OUT SUT_MEANS (3)
#define SUT_UP SUT_MEANS (4)
#define SUT_DOWN SUT_MEANS (5)
#define SUT_GATE SUT_MEANS (6)
#define SUT_ATTENTION SUT_MEANS (7)
#define SUT_CROSS SUT_MEANS (8)
#define SUT_FEED_FORWARD SUT_MEANS (9)
#define SUT_NORM SUT_MEANS (10)
#define SUT_LINEAR SUT_MEANS (11)
#define SUT_CONVOLUTION SUT_MEANS (12)
#define SUT_SHORTCUT SUT_MEANS (13)
#define SUT_EMBEDDING SUT_MEANS (14)
#define SUT_TOKEN SUT_MEANS (15)
#define SUT_POSITION SUT_MEANS (16)
#define SUT_SEGMENT SUT_MEANS (17)
#define SUT_PATCH SUT_MEANS (18)
#define SUT_CLASS SUT_MEANS (19)
#define SUT_RELATIVE SUT_MEANS (20)
#define SUT_MASK SUT_MEANS (21)
#define SUT_HEAD SUT_MEANS (22)
#define SUT_POOLER SUT_MEANS (23)
#define SUT_BEFORE SUT_MEANS (24)
#define SUT_AFTER SUT_MEANS (25)
#define SUT_FINAL SUT_MEANS (26)
#define SUT_ENCODER SUT_MEANS (27)
#define SUT_DECODER SUT_MEANS (28)
#define SUT_TEXT SUT_MEANS (29)
#define SUT_VISION SUT_MEANS (30)
#define SUT_AUDIO SUT_MEANS (31)
#define SUT_LAYER_SCALE SUT_MEANS (32)
#define SUT_EXPERT SUT_MEANS (33)
#define SUT_SHARED SUT_MEANS (34)
#define SUT_FREQUENCIES SUT_MEANS (35)
#define SUT_SHADOW SUT_MEANS (36)      /* a moving average or an optimizer's moment, not the weight itself */
#define SUT_LAYER SUT_MEANS (37)       /* a word that layers are counted by */
#define SUT_FILLER SUT_MEANS (38)      /* a word that tells little */
#define SUT_FUSED SUT_MEANS (39)       /* several projections in one tensor */
#define SUT_INTERLEAVED SUT_MEANS (40) /* and those perhaps head by head */
#define SUT_PAIRED SUT_MEANS (41)      /* rotary rows in pairs, as in Meta's code, rather than in halves */
#define SUT_GATE_LAST SUT_MEANS (42)   /* of a fused tensor: the gate is its second half */
#define SUT_MODULATION SUT_MEANS (43)  /* it computes the shifts and scales of an adaptive norm */
#define SUT_COUNTS_DOWN SUT_MEANS (44) /* its stages are numbered by resolution, against the way they run */
#define SUT_TIME SUT_MEANS (45)
#define SUT_DEPTHWISE SUT_MEANS (46)
#define SUT_IN SUT_MEANS (47)
#define SUT_MIDDLE SUT_MEANS (48)  /* between the way down of a U-Net and its way up */
#define SUT_CONTENT SUT_MEANS (49) /* as opposed to position */
#define SUT_AMENDS SUT_MEANS (50)  /* it scales a matrix or adds to it, and can be folded into it */
#define SUT_LOGARITHM SUT_MEANS (51)
#define SUT_CUSTOMARY SUT_MEANS (52) /* of a fused tensor: under this name its parts follow each other */

#define SUT_QKV (SUT_QUERY | SUT_KEY | SUT_VALUE)
/* What tells where in its layer a norm comes. */
#define SUT_PLACES (SUT_ATTENTION | SUT_FEED_FORWARD | SUT_OUT | SUT_BEFORE | SUT_AFTER | SUT_FINAL)

typedef struct
{
  guint hash; /* of its letters, in lower case */
  SutMeaning meaning;
  char start[8]; /* its first letters, in lower case */
} SutWord;

/* Whether one is the start of the other, as `dist` is of `distillation`, or both start long alike. */
gboolean sut_words_start_alike (const SutWord *self, const SutWord *other);

/* Appends the words (SutWord) of the first @length bytes of @name to @words, which may be NULL. A known
 * phrase such as `layer_norm` is one word, and a number is none. Returns: all their meanings. */
SutMeaning sut_lexicon_read (const char *name, gsize length, GArray *words);

/* The tensors that one module may have. */
typedef enum
{
  SUT_PARAMETER_WEIGHT,
  SUT_PARAMETER_BIAS,
  SUT_PARAMETER_MEAN,
  SUT_PARAMETER_VARIANCE,
  SUT_PARAMETER_STEPS,
  SUT_N_PARAMETERS,
} SutParameter;

/* What a weight's own name says of its axes. */
typedef enum
{
  SUT_STYLE_BARE,   /* nothing: it is not called a weight at all */
  SUT_STYLE_WEIGHT, /* outputs first, as a rule */
  SUT_STYLE_KERNEL, /* inputs first */
  SUT_STYLE_TABLE,  /* a row for each token or position */
  SUT_N_STYLES,
} SutStyle;

/* Reads the end of @key, whose separators are all dots. Returns: the length of the module's name before it.
 */
gsize sut_lexicon_read_parameter (const char *key, SutParameter *parameter, SutStyle *style);
