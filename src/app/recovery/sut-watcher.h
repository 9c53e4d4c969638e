/* Notices when a file that a document was read from is rewritten, replaced or deleted. It polls on a worker,
 * since a file monitor hears nothing of another machine's writes to a network share.
 *
 * The signal "changed" (const char *message) comes with a sentence about one such file, and with NULL once
 * there is none. */
#pragma once

#include "app/sut-document.h"

#define SUT_TYPE_WATCHER (sut_watcher_get_type ())
G_DECLARE_FINAL_TYPE (SutWatcher, sut_watcher, SUT, WATCHER, GObject)

SutWatcher *sut_watcher_new (SutDocument *document);
/* Looks now, rather than at the next poll. */
void sut_watcher_check (SutWatcher *self);
