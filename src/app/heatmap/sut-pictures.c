#include "app/heatmap/sut-pictures.h"

#include "app/sut-task.h"

#include <math.h>
#include <string.h>

/* So few elements are read in about the time of a frame, so a sample would only flicker. */
#define SMALL_REGION (4 << 20)
/* More places than this are a pattern, and show without help. */
#define MAX_RARITIES 8
/* In cells: what lies nearer to a rarity is part of it. */
#define RARITY_REACH 10
/* How many times the scale's end a value must be. */
#define OUTLIER_FACTOR 5

typedef struct
{
  SutRegion region;
  int width, height;
} Order;

typedef struct
{
  SutHeatmap *heatmap;
  guint32 *pixels;  /* one to a cell; NULL until they are needed, and after the scale has changed */
  GArray *rarities; /* of SutSpot; likewise */
  SutTask *task;
  Order under_way;
  gboolean slow; /* the task is an exact pass over a large region */
} Layer;

struct _SutPictures
{
  GObject parent_instance;

  SutTensor *matrix;
  Order whole, wanted; /* of the overview, and of the latest request */
  Layer overview, detail;
  Layer minimap; /* borrows the overview's heatmap, and has colours of its own */
  SutTileCache *cache;
  SutNorms *norms;
  SutTask *norms_task;
  gboolean wants_norms;
  GError *error;
  SutColorScale scale;
  gboolean has_scale;
};

typedef struct
{
  SutTensor *matrix;
  Order order;
  SutHeatmapMode mode;
  SutHeatmap *cached; /* nullable */
} Work;

G_DEFINE_FINAL_TYPE (SutPictures, sut_pictures, G_TYPE_OBJECT)

static guint changed_signal;

static void advance (SutPictures *self);

static gpointer
work_run (gpointer input, SutJob *job, GError **error)
{
  Work *work = input;

  if (work->cached != NULL)
    return g_steal_pointer (&work->cached);
  return sut_heatmap_compute (work->matrix, &work->order.region, work->order.width, work->order.height,
                              work->mode, job, error);
}

static void
work_free (gpointer input)
{
  Work *work = input;

  sut_tensor_unref (work->matrix);
  g_clear_pointer (&work->cached, sut_heatmap_free);
  g_free (work);
}

static void
layer_unpaint (Layer *layer)
{
  g_clear_pointer (&layer->pixels, g_free);
  g_clear_pointer (&layer->rarities, g_array_unref);
}

static void
layer_set (SutPictures *self, Layer *layer, SutHeatmap *heatmap)
{
  if (layer->heatmap != NULL && !layer->heatmap->sampled)
    sut_tile_cache_put (self->cache, self->matrix, g_steal_pointer (&layer->heatmap));
  g_clear_pointer (&layer->heatmap, sut_heatmap_free);
  layer_unpaint (layer);
  if (layer == &self->overview)
    layer_unpaint (&self->minimap);
  layer->heatmap = heatmap;
}

static void
layer_arrived (SutPictures *self, Layer *layer, SutHeatmap *heatmap, const GError *error)
{
  if (error == NULL)
    layer_set (self, layer, heatmap);
  else if (self->error == NULL)
    self->error = g_error_copy (error);
  advance (self);
  g_signal_emit (self, changed_signal, 0);
}

static void
overview_done (gpointer owner, gpointer result, const GError *error)
{
  layer_arrived (owner, &SUT_PICTURES (owner)->overview, result, error);
}

static void
detail_done (gpointer owner, gpointer result, const GError *error)
{
  layer_arrived (owner, &SUT_PICTURES (owner)->detail, result, error);
}

static const SutTaskType overview_task = { work_run, overview_done, work_free,
                                           (GDestroyNotify) sut_heatmap_free };
static const SutTaskType detail_task = { work_run, detail_done, work_free,
                                         (GDestroyNotify) sut_heatmap_free };

static gboolean
orders_equal (const Order *a, const Order *b)
{
  return memcmp (&a->region, &b->region, sizeof a->region) == 0 && a->width == b->width
         && a->height == b->height;
}

static gboolean
layer_shows (const Layer *layer, const Order *order)
{
  const SutHeatmap *heatmap = layer->heatmap;

  return heatmap != NULL
         && orders_equal (&(Order){ heatmap->region, heatmap->width, heatmap->height }, order);
}

static void
layer_advance (SutPictures *self, Layer *layer, const SutTaskType *type, const Order *order)
{
  gboolean shown = layer_shows (layer, order);
  gboolean large = order->region.rows * order->region.columns > SMALL_REGION;
  Work *work;

  /* A quick pass is left to finish even when it is out of date, or a steady drag would never see one. */
  if (layer->task != NULL && (!layer->slow || orders_equal (&layer->under_way, order)))
    return;
  sut_task_clear (&layer->task);
  if (shown && !layer->heatmap->sampled)
    return;

  work = g_new (Work, 1);
  *work =
      (Work){ sut_tensor_ref (self->matrix), *order,
              large && !shown ? SUT_HEATMAP_SAMPLED : SUT_HEATMAP_EXACT,
              sut_tile_cache_take (self->cache, self->matrix, &order->region, order->width, order->height) };
  layer->under_way = *order;
  layer->slow = large && shown;
  sut_task_start (&layer->task, type, self, work);
}

static gpointer
norms_run (gpointer input, SutJob *job, GError **error)
{
  return sut_norms_compute (input, job, error);
}

static void
norms_done (gpointer owner, gpointer result, const GError *error)
{
  SutPictures *self = owner;

  self->norms = result;
  if (error != NULL && self->error == NULL)
    self->error = g_error_copy (error);
  g_signal_emit (self, changed_signal, 0);
}

static void
advance_norms (SutPictures *self)
{
  static const SutTaskType type = { norms_run, norms_done, (GDestroyNotify) sut_tensor_unref,
                                    (GDestroyNotify) sut_norms_free };

  if (self->wants_norms && self->norms == NULL && self->norms_task == NULL && self->overview.heatmap != NULL
      && !self->overview.heatmap->sampled)
    sut_task_start (&self->norms_task, &type, self, sut_tensor_ref (self->matrix));
}

static void
advance (SutPictures *self)
{
  if (self->error != NULL)
    {
      sut_pictures_pause (self);
      return;
    }

  layer_advance (self, &self->overview, &overview_task, &self->whole);
  advance_norms (self);
  if (orders_equal (&self->wanted, &self->whole))
    {
      sut_task_clear (&self->detail.task);
      layer_set (self, &self->detail, NULL);
    }
  else
    layer_advance (self, &self->detail, &detail_task, &self->wanted);
}

static void
sut_pictures_dispose (GObject *object)
{
  SutPictures *self = SUT_PICTURES (object);

  sut_pictures_pause (self);
  layer_set (self, &self->overview, NULL);
  layer_set (self, &self->detail, NULL);
  g_clear_pointer (&self->matrix, sut_tensor_unref);
  g_clear_error (&self->error);
  g_clear_pointer (&self->norms, sut_norms_free);

  G_OBJECT_CLASS (sut_pictures_parent_class)->dispose (object);
}

static void
sut_pictures_class_init (SutPicturesClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = sut_pictures_dispose;

  changed_signal =
      g_signal_new ("changed", SUT_TYPE_PICTURES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void
sut_pictures_init (SutPictures *self)
{
}

SutPictures *
sut_pictures_new (SutTensor *matrix, SutTileCache *cache)
{
  SutPictures *self = g_object_new (SUT_TYPE_PICTURES, NULL);

  self->matrix = sut_tensor_ref (matrix);
  self->cache = cache;
  return self;
}

/* No more cells than pixels: a cell that got no pixel could hide an outlier. */
static Order
order_for (SutRegion region, int width, int height)
{
  return (Order){ region, (int) MIN (region.columns, width), (int) MIN (region.rows, height) };
}

void
sut_pictures_request (SutPictures *self, const SutFrame *frame, int density, gboolean norms)
{
  SutRegion everything = { .rows = self->matrix->shape[0], .columns = self->matrix->shape[1] };

  self->wants_norms = norms;
  if (self->whole.width == 0)
    self->whole = order_for (everything, frame->width * density, frame->height * density);
  self->wanted = order_for (frame->region, frame->width * density, frame->height * density);
  advance (self);
}

void
sut_pictures_pause (SutPictures *self)
{
  sut_task_clear (&self->overview.task);
  sut_task_clear (&self->norms_task);
  sut_task_clear (&self->detail.task);
}

const SutHeatmap *
sut_pictures_get_overview (SutPictures *self)
{
  return self->overview.heatmap;
}

const SutHeatmap *
sut_pictures_get_front (SutPictures *self)
{
  return self->detail.heatmap != NULL ? self->detail.heatmap : self->overview.heatmap;
}

const GError *
sut_pictures_get_error (SutPictures *self)
{
  return self->error;
}

/* Where the @index-th of @cells over @count elements begins, as sut-heatmap.h has it, without overflow. */
static gint64
cell_start (int index, int cells, gint64 count)
{
  return count / cells * index + count % cells * index / cells;
}

/* Returns: which of @cells holds the element @offset of @count; -1 if it is outside. */
static int
find_cell (gint64 offset, int cells, gint64 count)
{
  int index;

  if (offset < 0 || offset >= count)
    return -1;
  index = (int) MIN ((double) offset / count * cells, cells - 1);
  while (index + 1 < cells && cell_start (index + 1, cells, count) <= offset)
    index++;
  return index;
}

const SutCell *
sut_pictures_get_cell (SutPictures *self, SutSpot spot, SutRegion *covered)
{
  const SutHeatmap *front = sut_pictures_get_front (self);
  const SutRegion *region;
  int x, y;

  if (front == NULL)
    return NULL;
  region = &front->region;
  x = find_cell (spot.column - region->column, front->width, region->columns);
  y = find_cell (spot.row - region->row, front->height, region->rows);
  if (x < 0 || y < 0)
    return NULL;

  covered->column = region->column + cell_start (x, front->width, region->columns);
  covered->row = region->row + cell_start (y, front->height, region->rows);
  covered->columns = region->column + cell_start (x + 1, front->width, region->columns) - covered->column;
  covered->rows = region->row + cell_start (y + 1, front->height, region->rows) - covered->row;
  return sut_heatmap_get_cell (front, x, y);
}

void
sut_pictures_set_scale (SutPictures *self, const SutColorScale *scale)
{
  self->scale = *scale;
  self->has_scale = TRUE;
  layer_unpaint (&self->overview);
  layer_unpaint (&self->detail);
}

const SutColorScale *
sut_pictures_get_scale (SutPictures *self)
{
  return self->has_scale ? &self->scale : NULL;
}

/* Returns: (transfer full): for each of @length pixels, the cell under its middle, or -1. The first pixel
 * begins @start elements into the picture, and each is @step elements long. */
static int *
map_pixels (int length, double start, double step, int cells, gint64 count)
{
  int *map = g_new (int, length);

  for (int i = 0; i < length; i++)
    {
      double cell = floor ((start + (i + 0.5) * step) * cells / count);

      map[i] = cell >= 0 && cell < cells ? (int) cell : -1;
    }
  return map;
}

/* By hand, because the overview may be magnified 100,000 times, which is beyond cairo's fixed point. */
static void
layer_compose (Layer *layer, const SutColorScale *scale, const SutFrame *frame, int density, guint32 *pixels)
{
  const SutHeatmap *heatmap = layer->heatmap;
  const SutRegion *region = &heatmap->region;
  int width = frame->width * density;
  int height = frame->height * density;
  g_autofree int *xs = map_pixels (width, frame->column - region->column, 1 / (frame->cell_width * density),
                                   heatmap->width, region->columns);
  g_autofree int *ys = map_pixels (height, frame->row - region->row, 1 / (frame->cell_height * density),
                                   heatmap->height, region->rows);

  if (layer->pixels == NULL)
    {
      layer->pixels = g_new (guint32, (gsize) heatmap->width * heatmap->height);
      sut_color_scale_paint (scale, heatmap, layer->pixels);
    }

  for (int y = 0; y < height; y++)
    for (int x = 0; ys[y] >= 0 && x < width; x++)
      if (xs[x] >= 0)
        pixels[(gsize) y * width + x] = layer->pixels[(gsize) ys[y] * heatmap->width + xs[x]];
}

void
sut_pictures_compose (SutPictures *self, const SutFrame *frame, int density, guint32 *pixels)
{
  if (self->has_scale && self->overview.heatmap != NULL && !layer_shows (&self->detail, &self->wanted))
    layer_compose (&self->overview, &self->scale, frame, density, pixels);
  if (self->has_scale && self->detail.heatmap != NULL)
    layer_compose (&self->detail, &self->scale, frame, density, pixels);
}

void
sut_pictures_compose_overview (SutPictures *self, const SutFrame *frame, guint32 *pixels)
{
  const SutHeatmap *overview = self->overview.heatmap;
  SutColorScale scale = { 0 };

  if (overview == NULL)
    return;
  if (self->minimap.pixels == NULL)
    sut_color_scale_fit (&scale, &overview, 1, SUT_REDUCTION_MAGNITUDE, SUT_RANGE_PERCENTILE, FALSE);
  self->minimap.heatmap = self->overview.heatmap;
  layer_compose (&self->minimap, &scale, frame, 1, pixels);
}

const SutNorms *
sut_pictures_get_norms (SutPictures *self)
{
  return self->norms;
}

static void
add_rarity (GArray *spots, const SutHeatmap *heatmap, int x, int y)
{
  const SutRegion *region = &heatmap->region;
  SutSpot spot = { region->row + cell_start (y, heatmap->height, region->rows),
                   region->column + cell_start (x, heatmap->width, region->columns) };

  for (guint i = 0; i < spots->len; i++)
    if (ABS (g_array_index (spots, SutSpot, i).row - spot.row) / RARITY_REACH < region->rows / heatmap->height
        && ABS (g_array_index (spots, SutSpot, i).column - spot.column) / RARITY_REACH
               < region->columns / heatmap->width)
      return;
  g_array_append_val (spots, spot);
}

/* Adds the cells that have any of @flags or reach beyond @limit, unless they are many. */
static void
find_rarities (GArray *spots, const SutHeatmap *heatmap, SutCellFlags flags, double limit)
{
  guint before = spots->len;

  for (int y = 0; y < heatmap->height && spots->len <= before + MAX_RARITIES; y++)
    for (int x = 0; x < heatmap->width; x++)
      {
        const SutCell *cell = sut_heatmap_get_cell (heatmap, x, y);

        if ((cell->flags & flags) != 0 || cell->max > limit || -cell->min > limit)
          add_rarity (spots, heatmap, x, y);
      }
  if (spots->len > before + MAX_RARITIES)
    g_array_set_size (spots, before);
}

const GArray *
sut_pictures_get_rarities (SutPictures *self)
{
  Layer *layer = self->detail.heatmap != NULL ? &self->detail : &self->overview;
  double reach = MAX (layer->heatmap->max, -layer->heatmap->min);
  double limit = OUTLIER_FACTOR * MAX (self->scale.high, -self->scale.low);

  if (layer->rarities != NULL)
    return layer->rarities;
  layer->rarities = g_array_new (FALSE, FALSE, sizeof (SutSpot));
  if (layer->heatmap->flags != 0)
    find_rarities (layer->rarities, layer->heatmap, layer->heatmap->flags, INFINITY);
  if (reach > limit)
    find_rarities (layer->rarities, layer->heatmap, 0, MAX (limit, reach / 2));
  return layer->rarities;
}
