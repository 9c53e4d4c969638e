#include "core/steps/sut-key-parts.h"
#include "core/tensor/sut-pattern.h"

static const char *
find_part_start (const char *key, const char *end)
{
  while (end > key && !sut_is_separator (end[-1]))
    end--;
  return end;
}

const char *
sut_key_get_leaf (const char *key)
{
  return find_part_start (key, key + strlen (key));
}

gboolean
sut_key_is_kernel (const char *key)
{
  return g_str_equal (sut_key_get_leaf (key), "kernel");
}
