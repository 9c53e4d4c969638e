/* A short list of an outline's nodes, each with a bar and a figure, under a heading. It hides while empty.
 * Activating a row activates `outline.show` with the node's number. */
#pragma once

#include <gtk/gtk.h>

#define SUT_TYPE_RANKING (sut_ranking_get_type ())
G_DECLARE_FINAL_TYPE (SutRanking, sut_ranking, SUT, RANKING, GtkWidget)

void sut_ranking_reset (SutRanking *self, const char *heading);
/* @name comes from a file. A negative @fraction has no bar. Takes over @figure. */
void sut_ranking_add (SutRanking *self, guint node, const char *name, double fraction, char *figure);
/* Says below the list that it leaves out @count keys. */
void sut_ranking_set_rest (SutRanking *self, guint count);

typedef struct
{
  guint node;
  double weight;
} SutRanked;

/* Puts @node into @top (of SutRanked), which stays the heaviest @limit, heaviest first. */
void sut_ranked_offer (GArray *top, guint limit, guint node, double weight);
