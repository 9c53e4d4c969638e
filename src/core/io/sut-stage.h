/* A stage is a hidden, locked folder beside a destination, where its replacement is built.
 *
 * Invariants, wherever the process is killed:
 *  1. The destination is wholly old or wholly new, or is absent and whole in the stage as `old`.
 *  2. The last happens only where two folders cannot be exchanged (NFS), and only after the stage's `journal`
 *     names the destination.
 *  3. A stage that nobody has locked is abandoned. Sweeping puts its `old` back if need be, then removes it.
 *  4. Where the file system has locks, a destination has one stage in use at a time.
 */
#pragma once

#include "core/io/sut-error.h"

typedef struct _SutStage SutStage;

/* Sweeps beside @destination and in it first. Fails while another save to it runs. Returns: (transfer full)
 */
SutStage *sut_stage_new (const char *destination, GError **error);
/* Removes the stage with all that is still in it. */
void sut_stage_free (SutStage *self);

/* Where to build the file or folder. */
const char *sut_stage_get_new_path (SutStage *self);
/* Returns: (nullable): where the folder that was replaced lies after sut_stage_install(). */
const char *sut_stage_get_old_path (SutStage *self);
/* Keeps the stage for good, under a visible name. Returns: (transfer none): where the old folder is now. */
const char *sut_stage_preserve (SutStage *self);

/* Moves what was built into place. Unless @replace is set, a destination that exists is SUT_ERROR_EXISTS. */
gboolean sut_stage_install (SutStage *self, gboolean replace, GError **error);

/* Clears what killed saves left in @folder, and undoes those that were half done. */
void sut_stage_sweep (const char *folder);
