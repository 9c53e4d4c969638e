/* Finding what was probably meant, for "Did you mean" in messages. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *typed;
  char *nearest; /* NULL until something near enough is offered */
  guint distance;
} SutSpelling;

/* @typed must outlive @self. */
void sut_spelling_init (SutSpelling *self, const char *typed);
void sut_spelling_clear (SutSpelling *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SutSpelling, sut_spelling_clear)

/* Considers the first @length bytes of @candidate, or all for -1. Of equally near ones the first wins. */
void sut_spelling_offer (SutSpelling *self, const char *candidate, gssize length);
