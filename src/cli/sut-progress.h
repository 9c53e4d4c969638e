/* The slow phase that is under way: its progress bar, and Ctrl+C. During a phase a first interrupt cancels
 * its job, so that it can clean up; a second one, or one between phases, ends the program at once. */
#pragma once

#include "core/io/sut-job.h"

/* Takes over the signals. Call it before any thread starts. */
void sut_progress_init (void);

/* Phases do not nest, and nothing is printed during one. The bar appears only on a terminal, and only if
 * the phase lasts. Returns: (transfer none): valid until sut_progress_end(). */
SutJob *sut_progress_begin (const char *label);
void sut_progress_end (void);

/* If the program was interrupted, ends it by that signal, so that a shell's loop stops too. */
void sut_progress_exit_if_interrupted (void);
