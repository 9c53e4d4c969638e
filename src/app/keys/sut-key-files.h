/* Importing and exporting the document's mapping. */
#pragma once

#include "app/sut-document.h"
#include "core/steps/sut-mapping-export.h"

/* Adds the step `link --map PATH`. */
void sut_key_files_import (SutDocument *document, const char *path);
/* Writes @path on a worker, replacing it, and has the window say how that went. */
void sut_key_files_export (SutDocument *document, SutExportKind kind, const char *path);
