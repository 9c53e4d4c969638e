/* Nodes as text, and integers of any size. */
#include "core/formats/pytorch/sut-pickle.h"

#include "core/io/sut-text.h"

#define MAX_TEXT 200
#define MAX_DEPTH 6
/* Converting to and from decimal is quadratic; Python refuses at about the same size. */
#define MAX_BIG_INT_BYTES 2048
#define MAX_BIG_INT_DIGITS 5000

static void
negate (guint8 *bytes, gsize length)
{
  guint carry = 1;

  for (gsize i = 0; i < length; i++)
    {
      carry += (guint8) ~bytes[i];
      bytes[i] = (guint8) carry;
      carry >>= 8;
    }
}

SutNode *
sut_node_new_long (SutArena *arena, const guint8 *bytes, gsize length)
{
  guint8 sign = length > 0 && bytes[length - 1] >= 0x80 ? 0xff : 0;
  gint64 value = sign != 0 ? -1 : 0;

  while (length > 1 && bytes[length - 1] == sign && ((bytes[length - 2] ^ sign) & 0x80) == 0)
    length--;
  if (length > sizeof value)
    return sut_node_new_text (arena, SUT_NODE_BIG_INT, (const char *) bytes, (gssize) length);
  memcpy (&value, bytes, length);
  return sut_node_new_int (arena, value);
}

SutNode *
sut_node_new_decimal (SutArena *arena, const char *text)
{
  const char *digits = text + (*text == '-');
  gsize count = strlen (digits);
  gsize length = count / 2 + 2;
  g_autofree guint8 *bytes = NULL;

  if (count == 0 || count > MAX_BIG_INT_DIGITS || strspn (digits, "0123456789") != count)
    return NULL;
  bytes = g_malloc0 (length);
  for (gsize i = 0; i < count; i++)
    {
      guint carry = digits[i] - '0';

      for (gsize j = 0; j < length; j++)
        {
          carry += bytes[j] * 10;
          bytes[j] = (guint8) carry;
          carry >>= 8;
        }
    }
  if (*text == '-')
    negate (bytes, length);
  return sut_node_new_long (arena, bytes, length);
}

char *
sut_node_big_int_to_text (const SutNode *self)
{
  g_autofree guint8 *bytes = NULL;
  gsize length = self->length;
  gboolean negative;
  GString *text;

  if (length > MAX_BIG_INT_BYTES)
    return NULL;
  bytes = g_memdup2 (self->text, length);
  negative = bytes[length - 1] >= 0x80;
  if (negative)
    negate (bytes, length);

  text = g_string_new (NULL);
  while (length > 0)
    {
      guint rest = 0;

      for (gsize i = length; i-- > 0;)
        {
          rest = rest << 8 | bytes[i];
          bytes[i] = (guint8) (rest / 10);
          rest %= 10;
        }
      g_string_prepend_c (text, (char) ('0' + rest));
      while (length > 0 && bytes[length - 1] == 0)
        length--;
    }
  if (negative)
    g_string_prepend_c (text, '-');
  return g_string_free (text, FALSE);
}

static void append_node (GString *out, const SutNode *node, int depth);

static void
append_quoted (GString *out, const SutNode *node)
{
  gboolean is_text = node->kind == SUT_NODE_STRING || node->kind == SUT_NODE_OLD_STRING;

  g_string_append (out, is_text ? "'" : "b'");
  for (gint64 i = 0; node->text != NULL && i < MIN (node->length, MAX_TEXT); i++)
    {
      guint8 c = node->text[i];

      if (c < ' ' || (c > '~' && !is_text))
        g_string_append_printf (out, "\\x%02x", c);
      else
        g_string_append_c (out, (char) c);
    }
  g_string_append (out, node->text != NULL ? "'" : "…'");
}

static void
append_items (GString *out, const SutNode *node, const char *brackets, int depth)
{
  g_string_append_c (out, brackets[0]);
  for (guint i = 0; i < node->items.length && out->len <= MAX_TEXT; i++)
    {
      if (i > 0)
        g_string_append (out, node->kind == SUT_NODE_DICT && i % 2 == 1 ? ": " : ", ");
      append_node (out, node->items.nodes[i], depth + 1);
    }
  g_string_append_c (out, brackets[1]);
}

static void
append_call (GString *out, const SutNode *node, int depth)
{
  /* A tensor's arguments say nothing to a reader. */
  if (sut_node_is (node->callable, SUT_NODE_GLOBAL) && g_str_equal (node->callable->module, "torch._utils"))
    g_string_append (out, "tensor(…)");
  else
    {
      append_node (out, node->callable, depth + 1);
      append_items (out, node->args, "()", depth);
    }
}

static void
append_global (GString *out, const SutNode *node)
{
  if (!g_str_equal (node->module, "builtins") && !g_str_equal (node->module, "__builtin__"))
    g_string_append_printf (out, "%s.", node->module);
  g_string_append (out, node->name);
}

static void
append_number (GString *out, const SutNode *node)
{
  g_autofree char *text = NULL;

  if (node->kind == SUT_NODE_INT)
    text = g_strdup_printf ("%" G_GINT64_FORMAT, node->integer);
  else
    text = node->kind == SUT_NODE_FLOAT ? sut_text_from_double (node->real) : sut_node_big_int_to_text (node);
  g_string_append (out, text != NULL ? text : "int(…)");
  if (node->kind == SUT_NODE_FLOAT && strspn (text, "-0123456789") == strlen (text))
    g_string_append (out, ".0");
}

static void
append_node (GString *out, const SutNode *node, int depth)
{
  if (depth > MAX_DEPTH)
    g_string_append (out, "…");
  else if (node->kind == SUT_NODE_NONE)
    g_string_append (out, "None");
  else if (node->kind == SUT_NODE_BOOL)
    g_string_append (out, node->integer ? "True" : "False");
  else if (node->kind <= SUT_NODE_BIG_INT)
    append_number (out, node);
  else if (sut_node_has_text (node))
    append_quoted (out, node);
  else if (node->kind == SUT_NODE_TUPLE)
    {
      append_items (out, node, "()", depth);
      if (node->items.length == 1)
        g_string_insert_c (out, (gssize) out->len - 1, ',');
    }
  else if (sut_node_has_items (node))
    append_items (out, node, node->kind == SUT_NODE_LIST ? "[]" : "{}", depth);
  else if (sut_node_is_call (node))
    append_call (out, node, depth);
  else if (node->kind == SUT_NODE_GLOBAL)
    append_global (out, node);
  else
    g_string_append (out, "storage(…)");
}

char *
sut_node_to_text (const SutNode *self)
{
  g_autoptr (GString) out = g_string_new (NULL);

  append_node (out, self, 0);
  if (out->len > MAX_TEXT)
    g_string_append (g_string_truncate (out, MAX_TEXT), "…");
  return g_utf8_make_valid (out->str, -1);
}
