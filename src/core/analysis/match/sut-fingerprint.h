/* A tensor's fingerprint is its values at a few places that depend on its size alone. A view is a way to look
 * at a tensor, such as "transposed, the second third", and only moves those places. */
#pragma once

#include "core/analysis/match/sut-layout.h"

#define SUT_SAMPLES 128

typedef struct
{
  SutLayout layout;
  int axis; /* along which a part of the result is taken; -1 for the whole */
  gint64 start;
  SutSizes shape; /* of what is seen */
} SutView;

typedef struct
{
  guint count; /* less than SUT_SAMPLES only if that is all that the view has */
  float values[SUT_SAMPLES];
  double spread; /* their squared distance from their mean; 0 if they are too much alike to prove anything */
  guint64 signs[2]; /* which lie above it */
} SutFingerprint;

/* The views of all tensors of one shape, and where their samples lie. */
typedef struct
{
  GArray *views;  /* of SutView */
  GArray *places; /* private */
} SutSampling;

/* Returns: (transfer full) */
SutSampling *sut_sampling_new (void);
void sut_sampling_free (SutSampling *self);
/* Does nothing if an earlier view sees just the same. */
void sut_sampling_add (SutSampling *self, const SutView *view);
/* Call it after the last view. */
void sut_sampling_finish (SutSampling *self);

/* Goes through @tensor once, and advances @job by its bytes. @checksum: (out): of all its values.
 * Returns: (transfer full): a fingerprint for each view. */
SutFingerprint *sut_sampling_read (const SutSampling *self, SutTensor *tensor, guint32 *checksum, SutJob *job,
                                   GError **error);

/* Returns: 0 for equal values, and about 1.4 or more for unrelated ones. Both are of one shape, with a
 * spread. */
double sut_fingerprint_get_distance (const SutFingerprint *self, const SutFingerprint *other);
