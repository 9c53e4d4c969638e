/* Numbers, shapes and leaves as the views put them. A `char *` is (transfer full), and printable. */
#pragma once

#include "core/formats/sut-checkpoint.h"

#include <gtk/gtk.h>

/* "60,506,624", grouped as the locale has it. */
char *sut_word_count (gint64 count);
/* "60.5 M" */
char *sut_word_rough_count (gint64 count);
/* Six digits, or a dash for NaN. */
char *sut_word_number (double value);
/* "12.5%"; never "0%" or "100%" for a share that is not. */
char *sut_word_share (double share);
/* "512 × 64", or "scalar". */
char *sut_word_shape (SutTensor *tensor);
/* A tensor's shape, or a plain value. */
char *sut_word_contents (SutEntry *entry);
/* "float32", "int" */
char *sut_word_type (SutEntry *entry);
/* "512 × 64 · float32 · 32,768 parameters · 131.1 kB" */
char *sut_word_entry (SutEntry *entry);
/* "A plain value", "An empty container", ... */
const char *sut_word_value_kind (const SutValue *value);
/* A name for a file that holds @key: "h.0.ln_1.weight.npy". */
char *sut_word_file_name (const char *key, const char *suffix);
