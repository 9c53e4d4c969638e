/* How a step type declares an option, and what follows from that for its values. */
#pragma once

#include "core/io/sut-error.h"

typedef enum
{
  SUT_OPTION_SWITCH, /* takes no value */
  SUT_OPTION_TEXT,
  SUT_OPTION_PATTERN,
  SUT_OPTION_PATH, /* absolute once parsed */
  SUT_OPTION_INT,  /* not negative */
  SUT_OPTION_NUMBER,
  SUT_OPTION_DTYPE,
  SUT_OPTION_CHOICE,
} SutOptionType;

typedef enum
{
  SUT_OPTION_POSITIONAL = 1 << 0, /* else it is written --name */
  SUT_OPTION_REQUIRED = 1 << 1,
  SUT_OPTION_REPEATED = 1 << 2, /* a positional takes the rest; an option may come again */
  SUT_OPTION_GREEDY = 1 << 3,   /* one --name takes every word up to the next option */
  SUT_OPTION_OPERAND = SUT_OPTION_POSITIONAL | SUT_OPTION_REQUIRED,
} SutOptionFlags;

typedef struct
{
  const char *name;
  SutOptionType type;
  SutOptionFlags flags;
  const char *placeholder;    /* PATTERN */
  const char *help;           /* marked with N_() */
  const char *fallback;       /* nullable: the value when it is not given */
  const char *const *choices; /* ended by NULL */
} SutOption;

/* Returns: (transfer full): "PATTERN...", "--axis N" or "--extra error|drop|keep". */
char *sut_option_dup_usage (const SutOption *self);
/* Checks @text against the option's type. A relative path counts from @folder, or from the working folder if
 * that is NULL. Returns: (transfer full): the value to keep. */
char *sut_option_parse_value (const SutOption *self, const char *text, const char *folder, GError **error);
/* Returns: (transfer full): text that parses to @value again. @folder: (nullable) */
char *sut_option_print_value (const SutOption *self, const char *value, const char *folder);
