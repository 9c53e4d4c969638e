/* What the health checks share. Each is one file: values, layers, and the vocabulary with its tie. */
#pragma once

#include "core/analysis/sut-health.h"

typedef struct
{
  SutModel *model;
  SutJsonDoc *config; /* nullable: config.json */
  GPtrArray *findings;
  SutJob *job;
} SutExam;

/* @entry: (nullable). Returns: (transfer none): a fault, for the caller to complete. */
SutFinding *_sut_exam_add (SutExam *self, SutFindingKind kind, const SutEntry *entry, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
void _sut_finding_set_index (SutFinding *self, const gint64 *index, int rank);
/* Blames the setting @name of config.json, and offers the step that gives it the JSON @value. */
void _sut_finding_set_config (SutFinding *self, const char *name, const char *value);
/* Returns: (transfer full): @word as a step spells it. */
char *_sut_exam_quote (const char *word);
/* Returns: (transfer full): the word by which a step names @entry and no other. */
char *_sut_exam_dup_word (SutExam *self, const SutEntry *entry);

/* Returns: (nullable): the setting @name, of the text model if there are several.
 * @path: (out) (optional): what the step `config` calls it. */
const SutJson *_sut_exam_find_setting (SutExam *self, const char *name, char **path);

gboolean _sut_exam_check_values (SutExam *self, GError **error);
void _sut_exam_check_layers (SutExam *self);
gboolean _sut_exam_check_vocabulary (SutExam *exam, GError **error);
