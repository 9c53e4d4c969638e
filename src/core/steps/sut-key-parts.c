#include "core/steps/sut-key-parts.h"
#include "core/tensor/sut-pattern.h"

const char *
sut_key_get_leaf (const char *key)
{
  const char *leaf = key + strlen (key);

  while (leaf > key && !sut_is_separator (leaf[-1]))
    leaf--;
  return leaf;
}

gboolean
sut_key_is_kernel (const char *key)
{
  return g_str_equal (sut_key_get_leaf (key), "kernel");
}
