/* A command declares its operands and options once; parsing, help, the man page and completion follow from
 * that. A new command is one file and one row in sut-command-table.c. */
#pragma once

#include "core/io/sut-output.h"
#include "core/model/sut-vocabulary.h"
#include "core/steps/sut-account.h"

typedef enum
{
  SUT_EXIT_FINE = 0,
  SUT_EXIT_FOUND = 1, /* differences or findings */
  SUT_EXIT_ERROR = 2,
} SutExit;

typedef struct
{
  const char *name;           /* without the dashes */
  char letter;                /* 0 if it has no short form */
  const char *placeholder;    /* NULL for a switch */
  const char *help;           /* marked with N_() */
  const char *const *choices; /* nullable: all that its value can be, ended by NULL */
} SutCommandOption;

typedef struct _SutCall SutCall;

typedef struct
{
  const char *name;
  const char *synopsis; /* what follows the name: "PATH [PATTERN]" */
  const char *summary;  /* one line, marked with N_() */
  const char *details;  /* nullable: paragraphs, marked with N_() */
  const char *examples; /* whole command lines, one a line */
  guint min_operands, max_operands;
  gboolean opens_model;            /* it also takes -e, -f, --tokenizer and --config */
  const SutCommandOption *options; /* nullable; ended by one without a name */

  /* Sets @error exactly when it returns SUT_EXIT_ERROR. */
  SutExit (*run) (SutCall *call, GError **error);
} SutCommand;

/* Returns: (transfer none): the table, ended by NULL. */
const SutCommand *const *sut_commands (void);
const SutCommand *sut_command_find (const char *name, GError **error);
/* Returns: (transfer full): of SutCommandOption: its own options, then those that it shares. */
GPtrArray *sut_command_list_options (const SutCommand *self);
void sut_command_print_help (const SutCommand *self);
void sut_commands_print_overview (void);

typedef struct
{
  const SutCommandOption *option;
  const char *value; /* "" for a switch */
} SutGivenOption;

/* One command line. Strings are borrowed from argv, and need not be UTF-8. */
struct _SutCall
{
  const SutCommand *command;
  GPtrArray *operands; /* as many as the command allows */
  GArray *given;       /* of SutGivenOption, in order */
  SutJsonWriter *json; /* NULL without --json. Write one value; it is printed unless the command fails. */
};

/* @argv begins with the command's name. Clear @self even if this fails. */
gboolean sut_call_parse (SutCall *self, const SutCommand *command, int argc, char **argv, GError **error);
void sut_call_clear (SutCall *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutCall, sut_call_clear)

/* Returns: (nullable) */
const char *sut_call_get_operand (SutCall *self, guint index);
/* Returns: (nullable): the last value of the option called @name. */
const char *sut_call_get (SutCall *self, const char *name);
gboolean sut_call_has (SutCall *self, const char *name);
/* For writing one file, which --force may replace. */
SutOutputFlags sut_call_get_output_flags (SutCall *self);
/* These two leave the result as it is if the option was not given. @index counts the option's choices. */
gboolean sut_call_get_choice (SutCall *self, const char *name, int *index, GError **error);
/* A finite number that is not negative. */
gboolean sut_call_get_number (SutCall *self, const char *name, double *number, GError **error);

/* Each shows progress, and prints what opening had to say. Returns: (transfer full) */

/* The first model, opened with --tokenizer and --config, after the steps of -e and -f. */
SutHistory *sut_call_open_history (SutCall *self, const char *path, GError **error);
/* The model that those steps leave; their warnings are printed too. */
SutModel *sut_call_open_first (SutCall *self, const char *path, GError **error);
/* The vocabulary of that model, or of @path if it is only a tokenizer. */
SutVocabulary *sut_call_open_vocabulary (SutCall *self, const char *path, GError **error);
/* The same for comparing: links need no `conform`, and what they link lies under the template's keys. */
SutModel *sut_call_open_linked (SutCall *self, const char *path, GError **error);
/* Any further model, as it is. */
SutModel *sut_call_open_other (const char *path, GError **error);
