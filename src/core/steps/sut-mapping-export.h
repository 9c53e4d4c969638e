/* A mapping as a file for other programs. `link --map` reads the JSON and the CSV back. */
#pragma once

#include "core/steps/sut-history.h"

typedef enum
{
  SUT_EXPORT_JSON,
  SUT_EXPORT_CSV,
  SUT_EXPORT_PYTHON,
} SutExportKind;

/* The links so far, or those of the latest `conform`. @notes gets what the file leaves out. Reads no file.
 * Returns: (transfer full) */
char *sut_mapping_export (SutHistory *history, SutExportKind kind, SutNotes *notes, GError **error);
/* Fails unless @history has links to export. */
gboolean sut_mapping_export_check (SutHistory *history, GError **error);
