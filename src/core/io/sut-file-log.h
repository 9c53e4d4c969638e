/* Finds out which files a call opens, so that they can be watched for changes later. Logs belong to a thread,
 * and nest: the innermost one hears of each file. */
#pragma once

#include "core/io/sut-file.h"

/* Returns: (nullable): the log that this one interrupts, for sut_file_log_end(). */
GPtrArray *sut_file_log_begin (void);
/* Returns: (transfer full): of SutFile, what was logged since the matching call above. */
GPtrArray *sut_file_log_end (GPtrArray *outer);
/* Does nothing while this thread keeps no log. */
void sut_file_log_add (SutFile *file);
