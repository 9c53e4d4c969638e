#include "core/steps/sut-mapping-python.h"

#include <string.h>

#define LAYER "{n}"

/* clang-format off */
static const char function[] =
  "def convert(source, template=None):\n"
  "    \"\"\"Returns a flat dict with the template's keys and the tensors of `source`.\n"
  "\n"
  "    `source` holds PyTorch tensors or NumPy arrays; nested keys are joined with \"/\".\n"
  "    The keys in KEPT come from `template`, and are left out without it.\n"
  "    \"\"\"\n"
  "    source = dict(_flatten(source))\n"
  "    result, made = {}, {}\n"
  "    for layers, to, parts, operations in LINKS:\n"
  "        for n in layers or [None]:\n"
  "            key, *keys = (k if n is None else k.replace(\"{n}\", str(n)) for k in [to, *parts])\n"
  "            tensors = [source[k] for k in keys]\n"
  "            tie = (operations, *map(id, tensors))\n"
  "            if tie not in made:\n"
  "                made[tie] = _make(tensors, operations)\n"
  "            result[key] = made[tie]\n"
  "    if template is not None:\n"
  "        template = dict(_flatten(template))\n"
  "        result.update({key: template[key] for key in KEPT})\n"
  "    return result\n"
  "\n"
  "\n"
  "def _flatten(tree, prefix=\"\"):\n"
  "    for key, value in tree.items() if hasattr(tree, \"items\") else enumerate(tree):\n"
  "        if hasattr(value, \"items\") or isinstance(value, (list, tuple)):\n"
  "            yield from _flatten(value, f\"{prefix}{key}/\")\n"
  "        else:\n"
  "            yield f\"{prefix}{key}\", value\n"
  "\n"
  "\n"
  "def _make(xs, operations):\n"
  "    torch = type(xs[0]).__module__.startswith(\"torch\")\n"
  "    library = __import__(\"torch\" if torch else \"numpy\")\n"
  "    words = [word.partition(\"=\")[::2] for word in operations.split()]\n"
  "    layers = next((int(text.split(\",\")[1]) for name, text in words if name == \"stack\"), 1)\n"
  "    groups = 1\n"
  "    for name, text in words:\n"
  "        if name == \"cast\":\n"
  "            xs = [x.to(getattr(library, text)) if torch else x.astype(text) for x in xs]\n"
  "            continue\n"
  "        a = [int(number) for number in text.replace(\":\", \",\").split(\",\") if number]\n"
  "        if name == \"groups\":\n"
  "            axis, groups = a\n"
  "            xs = [x.reshape(*x.shape[:axis], groups, -1, *x.shape[axis + 1 :]) for x in xs]\n"
  "        elif groups > 1 and name in (\"join\", \"split\"):\n"
  "            a = [axis + 1, *(number // groups for number in a[1:])]\n"
  "        if name in (\"join\", \"split\") and len(xs) > layers:\n"
  "            size = len(xs) // layers\n"
  "            xs = [library.concatenate(xs[i : i + size], a[0]) for i in range(0, len(xs), size)]\n"
  "        if name == \"stack\":\n"
  "            xs = [library.stack(xs, a[0])]\n"
  "        elif name in (\"split\", \"unstack\"):\n"
  "            xs = [x[(slice(None),) * a[0] + (slice(*a[1:]) if name == \"split\" else a[1],)] for x in xs]\n"
  "        elif name == \"transpose\":\n"
  "            xs = [x.T for x in xs]\n"
  "        elif name == \"permute\":\n"
  "            xs = [x.permute(a) if torch else x.transpose(a) for x in xs]\n"
  "        elif name == \"reshape\":\n"
  "            xs = [x.reshape(a) for x in xs]\n"
  "        elif name in (\"rotary\", \"unrotary\"):\n"
  "            for i, x in enumerate(xs):\n"
  "                half = len(x) // a[0] // 2\n"
  "                head = (half, 2) if name == \"rotary\" else (2, half)\n"
  "                xs[i] = x.reshape(a[0], *head, *x.shape[1:]).swapaxes(1, 2).reshape(x.shape)\n"
  "        if groups > 1 and name in (\"join\", \"split\"):\n"
  "            xs = [x.reshape(*x.shape[:axis], -1, *x.shape[axis + 2 :]) for x in xs]\n"
  "    if not words:\n"
  "        return xs[0]\n"
  "    return xs[0].contiguous() if torch else library.asarray(xs[0], order=\"C\")\n";
/* clang-format on */

/* Links that differ only in the first number of their keys, which runs from @first up to @end. */
typedef struct
{
  char *folded; /* nullable: the text with LAYER for that number */
  char *text;   /* of the first link */
  gint64 first, end;
} Row;

static void
row_free (gpointer data)
{
  Row *self = data;

  g_free (self->folded);
  g_free (self->text);
  g_free (self);
}

/* Plain ASCII whatever the key. A stray byte is spelt as Python's surrogateescape has it. */
static void
append_literal (GString *out, const char *text)
{
  g_string_append_c (out, '"');
  while (*text)
    {
      gunichar c = g_utf8_get_char_validated (text, -1);
      gboolean valid = g_unichar_validate (c);

      if (!valid)
        g_string_append_printf (out, "\\udc%02x", (guchar) *text);
      else if (c < ' ' || c > '~' || c == '"' || c == '\\')
        g_string_append_printf (out, c > G_MAXUINT16 ? "\\U%08x" : "\\u%04x", c);
      else
        g_string_append_c (out, *text);
      text = valid ? g_utf8_next_char (text) : text + 1;
    }
  g_string_append_c (out, '"');
}

/* With @layer, the key's first number becomes LAYER. It must equal @layer, unless that is still negative. */
static gboolean
append_key (GString *out, const char *key, gint64 *layer)
{
  g_autoptr (GString) text = g_string_new (key);
  gsize start = strcspn (key, G_CSET_DIGITS);
  g_autofree char *digits = g_strndup (key + start, strspn (key + start, G_CSET_DIGITS));
  gint64 number;

  if (layer)
    {
      if (strchr (key, '{') || (digits[0] == '0' && digits[1])
          || !g_ascii_string_to_signed (digits, 10, 0, G_MAXINT32, &number, NULL)
          || (*layer >= 0 && number != *layer))
        return FALSE;
      *layer = number;
      g_string_insert (g_string_erase (text, (gssize) start, (gssize) strlen (digits)), (gssize) start,
                       LAYER);
    }
  append_literal (out, text->str);
  return TRUE;
}

/* @layer: (nullable) (inout). Returns: (transfer full) (nullable): `"to", ["from"], "operations"`. */
static char *
dup_link_text (SutCheckpoint *source, const char *key, const SutLink *link, gint64 *layer)
{
  g_autoptr (GString) text = g_string_new (NULL);
  g_autofree char *route = sut_route_to_text (&link->route);

  if (!append_key (text, key, layer))
    return NULL;
  for (guint i = 0; i < link->n_sources; i++)
    if (!append_key (g_string_append (text, i == 0 ? ", [" : ", "),
                     sut_checkpoint_get (source, link->sources[i])->path->key, layer))
      return NULL;
  append_literal (g_string_append (text, "], "), route);
  return g_strdup (text->str);
}

/* @open has the rows that a further layer may extend, by their folded text. */
static void
add_link (GPtrArray *rows, GHashTable *open, SutCheckpoint *source, const char *key, const SutLink *link)
{
  gint64 layer = -1;
  g_autofree char *folded = dup_link_text (source, key, link, &layer);
  Row *row = folded ? g_hash_table_lookup (open, folded) : NULL;

  if (row && row->end == layer)
    {
      row->end++;
      return;
    }
  row = g_new (Row, 1);
  *row = (Row){ g_steal_pointer (&folded), dup_link_text (source, key, link, NULL), layer, layer + 1 };
  g_ptr_array_add (rows, row);
  if (row->folded)
    g_hash_table_replace (open, row->folded, row);
}

static void
append_links (GString *out, SutMapping *mapping, SutCheckpoint *table)
{
  SutCheckpoint *source = sut_links_get_source (mapping->links);
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (row_free);
  g_autoptr (GHashTable) open = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status >= SUT_KEY_TIED)
      add_link (rows, open, source, sut_checkpoint_get (table, i)->path->key,
                sut_links_get (mapping->links, mapping->targets[i].leader));
  for (guint i = 0; mapping->keeps_extras && i < source->entries->len; i++)
    if (mapping->sources[i].status == SUT_KEY_FREE)
      {
        g_autoptr (SutLink) link = sut_link_new_direct (source, i);

        add_link (rows, open, source, sut_checkpoint_get (source, i)->path->key, link);
      }
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = rows->pdata[i];

      if (row->end - row->first == 1)
        g_string_append_printf (out, "    (None, %s),\n", row->text);
      else
        g_string_append_printf (out, "    (range(%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT "), %s),\n",
                                row->first, row->end, row->folded);
    }
}

char *
sut_mapping_to_python (SutMapping *mapping)
{
  SutCheckpoint *table = sut_links_get_template (mapping->links)->checkpoint;
  GString *out =
      g_string_new ("\"\"\"A key mapping, exported by Suture. Call convert().\"\"\"\n\n"
                    "# The layers that " LAYER " runs over, the new key, its sources, and the operations.\n"
                    "LINKS = [\n");

  append_links (out, mapping, table);
  g_string_append (out, "]\nKEPT = [\n");
  for (guint i = 0; i < table->entries->len; i++)
    if (mapping->targets[i].status == SUT_KEY_FREE || mapping->targets[i].status == SUT_KEY_MISMATCHED)
      {
        append_literal (g_string_append (out, "    "), sut_checkpoint_get (table, i)->path->key);
        g_string_append (out, ",\n");
      }
  g_string_append (out, "]\n\n\n");
  return g_string_free (g_string_append (out, function), FALSE);
}
