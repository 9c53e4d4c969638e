#include "core/tensor/sut-copy.h"

/* A square of this side stays in the first-level cache while it is transposed. */
#define TILE 32

int
sut_copy_simplify (SutCopyAxis *axes, int rank)
{
  int sorted = 0, joined = 0;

  for (int i = 0; i < rank; i++)
    {
      SutCopyAxis axis = axes[i];
      int place = sorted;

      if (axis.size == 1)
        continue;
      for (; place > 0 && axes[place - 1].in_stride < axis.in_stride; place--)
        axes[place] = axes[place - 1];
      axes[place] = axis;
      sorted++;
    }
  for (int i = 0; i < sorted; i++)
    {
      SutCopyAxis axis = axes[i];

      if (joined > 0 && axes[joined - 1].in_stride == axis.size * axis.in_stride
          && axes[joined - 1].out_stride == axis.size * axis.out_stride)
        axis.size *= axes[--joined].size;
      axes[joined++] = axis;
    }
  return joined;
}

G_ALWAYS_INLINE static inline void
copy_tiles (SutCopyAxis rows, SutCopyAxis columns, gint64 unit, const guint8 *in, guint8 *out)
{
  for (gint64 top = 0; top < rows.size; top += TILE)
    for (gint64 left = 0; left < columns.size; left += TILE)
      for (gint64 row = top; row < MIN (top + TILE, rows.size); row++)
        for (gint64 column = left; column < MIN (left + TILE, columns.size); column++)
          memcpy (out + row * rows.out_stride + column * columns.out_stride,
                  in + row * rows.in_stride + column * columns.in_stride, (gsize) unit);
}

static void
copy_axes (const SutCopyAxis *axes, int rank, gint64 unit, const guint8 *in, guint8 *out)
{
  static const SutCopyAxis single = { 1, 0, 0 };
  SutCopyAxis rows = rank > 1 ? axes[0] : single;
  SutCopyAxis columns = rank > 0 ? axes[rank - 1] : single;

  /* A constant size makes each memcpy one move. */
  if (rank > 2)
    for (gint64 i = 0; i < rows.size; i++)
      copy_axes (axes + 1, rank - 1, unit, in + i * rows.in_stride, out + i * rows.out_stride);
  else if (unit == 2)
    copy_tiles (rows, columns, 2, in, out);
  else if (unit == 4)
    copy_tiles (rows, columns, 4, in, out);
  else
    copy_tiles (rows, columns, unit, in, out);
}

void
sut_copy_strided (const SutCopyAxis *axes, int rank, gint64 unit, const void *in, void *out)
{
  SutCopyAxis order[SUT_MAX_RANK];

  for (int i = 0; i < rank; i++)
    order[i] = axes[i];
  rank = sut_copy_simplify (order, rank);
  if (rank > 0 && order[rank - 1].in_stride == unit && order[rank - 1].out_stride == unit)
    unit *= order[--rank].size;

  /* The last two axes are then the densest of the input and of the output. */
  for (int i = 0; i + 1 < rank; i++)
    if (order[i].out_stride < order[i + 1].out_stride)
      {
        SutCopyAxis denser = order[i];

        order[i] = order[i + 1];
        order[i + 1] = denser;
      }
  copy_axes (order, rank, unit, in, out);
}
