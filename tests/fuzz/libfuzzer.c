/* One program for all targets: $SUTURE_FUZZ_TARGET names the one to run. */
#include "fuzz.h"

int LLVMFuzzerInitialize (int *argc, char ***argv);
int LLVMFuzzerTestOneInput (const guint8 *data, gsize size);

static const FuzzTarget *target = fuzz_targets;

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  while (target->name && g_strcmp0 (target->name, g_getenv ("SUTURE_FUZZ_TARGET")) != 0)
    target++;
  if (target->name == NULL)
    g_error ("SUTURE_FUZZ_TARGET names none of the targets in tests/fuzz/fuzz.c");
  fuzz_init ();
  return 0;
}

int
LLVMFuzzerTestOneInput (const guint8 *data, gsize size)
{
  fuzz_run (target, data, size);
  return 0;
}
