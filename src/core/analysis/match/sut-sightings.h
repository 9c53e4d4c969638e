/* Where in the source the template's tensors, and their parts, are seen again. Memory grows with the number
 * of the template's tensors, by about a kilobyte each, and not with their size. */
#pragma once

#include "core/analysis/match/sut-fingerprint.h"
#include "core/model/sut-links.h"

#define SUT_MAX_SIGHTINGS 6

typedef struct
{
  double distance;
  guint source;
  guint32 checksum;    /* of the whole source */
  const SutView *view; /* of the source */
} SutSighting;

/* A tensor of the template, or a part of one. */
typedef struct
{
  guint target;
  const SutView *view;
  SutFingerprint print;
  guint n_sightings;
  SutSighting sightings[SUT_MAX_SIGHTINGS]; /* the nearest first */
} SutSought;

typedef struct
{
  GArray *sought;       /* of SutSought, by target, and the whole before its parts */
  GPtrArray *samplings; /* they own the views */
} SutSightings;

/* Reads every tensor that @mapping leaves open, once. Returns: (transfer full) */
SutSightings *sut_sightings_new (SutMapping *mapping, SutJob *job, GError **error);
void sut_sightings_free (SutSightings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (SutSightings, sut_sightings_free)
