/* How well two roles agree, by their words, their meanings and what earlier pairs have taught. */
#pragma once

#include "core/analysis/match/sut-roles.h"

typedef struct _SutLessons SutLessons;

/* Returns: (transfer full) */
SutLessons *sut_lessons_new (void);
void sut_lessons_free (SutLessons *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutLessons, sut_lessons_free)

/* Takes note that @source is @target: which words, parents and stacks of layers stand for each other. */
void sut_lessons_learn (SutLessons *self, const SutRole *source, const SutRole *target);

typedef struct
{
  float score;             /* about 0 for strangers, and 10 for namesakes */
  gboolean clashes;        /* they are known to be different things, such as a query and a key */
  gboolean at_odds;        /* their words mean different things, but code bases use such words loosely */
  gboolean same_numbering; /* namesakes that also count their layers alike */
  gboolean lopsided;       /* only one of them is said to be something special, such as a head */
  gboolean named;          /* more than the shape speaks for the pair */
  gboolean namesakes;  /* the names are the same, but for a beginning that other pairs have exchanged too */
  gboolean same_stack; /* other pairs have joined their stacks of layers */
} SutLikeness;

SutLikeness sut_lessons_compare (const SutLessons *self, const SutRole *source, const SutRole *target);
/* Returns: (nullable): why the pair may be wrong however well it scores: code bases use its names both ways.
 */
const char *sut_likeness_find_doubt (const SutRole *source, const SutRole *target);
