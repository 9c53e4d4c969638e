/* Reading JSON without losing its spelling: every node knows its place in the text, numbers stay text
 * until asked for, and members keep their order. Python's NaN and Infinity are numbers. A document never
 * changes; sut-json-edit.h makes new text from it. Getters accept NULL, so lookups can be chained. */
#pragma once

#include "core/io/sut-file.h"

typedef enum
{
  SUT_JSON_NULL,
  SUT_JSON_BOOL,
  SUT_JSON_NUMBER,
  SUT_JSON_STRING,
  SUT_JSON_ARRAY,
  SUT_JSON_OBJECT,
} SutJsonType;

typedef struct _SutJsonDoc SutJsonDoc;
typedef struct _SutJson SutJson;

struct _SutJson
{
  SutJsonType type;
  guint length;     /* children of a container; bytes of @text otherwise (a string may hold NUL) */
  guint start, end; /* the value's place in the document's text */
  guint key_start;  /* where the member's key begins; @start outside an object */
  guint key_length;
  const char *key; /* decoded; NULL outside an object */
  union
  {
    const char *text;        /* a string, decoded; any other scalar as spelt */
    const SutJson *children; /* @length of them */
  };
};

/* @text must be UTF-8; @name is the file to blame in errors. Returns: (transfer full) */
SutJsonDoc *sut_json_parse (GBytes *text, const char *name, GError **error);
/* The same for a file's bytes as people save them: see sut_text_decode(). */
SutJsonDoc *sut_json_parse_file_bytes (GBytes *bytes, const char *name, GError **error);
SutJsonDoc *sut_json_read (SutFile *file, GError **error);
SutJsonDoc *sut_json_load (const char *path, GError **error);
SutJsonDoc *sut_json_doc_ref (SutJsonDoc *self);
void sut_json_doc_unref (SutJsonDoc *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutJsonDoc, sut_json_doc_unref)

/* Both return: (transfer none) */
const SutJson *sut_json_doc_get_root (SutJsonDoc *self);
GBytes *sut_json_doc_get_text (SutJsonDoc *self);
/* Returns: (transfer full) (nullable): @node (nullable) as @self spells it. */
char *sut_json_doc_dup_spelling (SutJsonDoc *self, const SutJson *node);

gboolean sut_json_is (const SutJson *self, SutJsonType type);
/* Returns: (nullable): the last member called @key, as Python would take it. */
const SutJson *sut_json_member (const SutJson *self, const char *key);
/* The number of children; 0 for anything but a container. */
guint sut_json_count (const SutJson *self);
/* Returns: (nullable) */
const SutJson *sut_json_child (const SutJson *self, guint index);
/* Returns: (nullable): NULL unless it is a string. */
const char *sut_json_string (const SutJson *self);
/* Returns: FALSE unless it is an integer that fits. */
gboolean sut_json_int (const SutJson *self, gint64 *value);
gboolean sut_json_double (const SutJson *self, double *value);
gboolean sut_json_bool (const SutJson *self, gboolean fallback);
