/* The account of an edit: what each step did, what became of every key, and what saving will write.
 * `--dry-run`, `edit` and the window's Save dialog all show this one. */
#pragma once

#include "core/io/sut-json-writer.h"
#include "core/model/sut-save.h"
#include "core/steps/sut-history.h"

typedef struct
{
  char *title;     /* a step's text, or a heading such as "Output" */
  SutNotes *notes; /* its lines */
} SutAccountSection;

/* @plan: (nullable). Returns: (transfer full): of SutAccountSection, for people. */
GPtrArray *sut_account_list_sections (SutHistory *history, SutSavePlan *plan);
/* Writes the same, and every key in full, as members of the object that @writer has open. */
void sut_account_write_json (SutHistory *history, SutSavePlan *plan, SutJsonWriter *writer);

/* Fails unless the current state can be saved: no step is in error, and no `template` awaits `conform`. */
gboolean sut_history_check_finished (SutHistory *history, GError **error);
