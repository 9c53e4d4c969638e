#include "config.h"

#include "core/analysis/sut-report.h"

#include "core/analysis/sut-model-map.h"
#include "core/io/sut-text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_TICKS 6
#define GRADIENT_STOPS 8

static const char style[] =
    ":root{color-scheme:light dark;--page:#f6f5f4;--card:#fff;--ink:#1e1e22;--faint:#66666e;--line:#e3e2e0;"
    "--same:#e6e5e3;--changed:#1c66c4;--shape:#a85400;--only:#813d9c}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#1d1d20;--card:#2a2a2e;--ink:#f2f2f4;--faint:#a5a5ad;"
    "--line:#3c3c42;--same:#44444a;--changed:#81b4f4;--shape:#ffb366;--only:#dc9be8}}\n"
    "body{margin:0 auto;padding:32px 24px;max-width:1280px;background:var(--page);color:var(--ink);"
    "font:15px/1.45 system-ui,sans-serif}\n"
    "h1{font-size:22px;margin:0 0 6px;overflow-wrap:anywhere}h2{font-size:18px;margin:32px 0 10px}"
    "h3{font:600 13px ui-monospace,monospace;margin:0 0 6px}p,small{color:var(--faint)}p{margin:6px 0}\n"
    "h1 small{font-size:15px;margin-right:8px}h1 span{display:block}\n"
    ".card{background:var(--card);border:1px solid "
    "var(--line);border-radius:12px;padding:16px;overflow-x:auto}\n"
    ".row{display:flex;flex-wrap:wrap;gap:12px 32px;align-items:flex-start}"
    ".counts{gap:12px;margin-top:18px}.counts .card{padding:10px 18px}.counts "
    "b{display:block;font-size:22px}\n"
    ".map{border-spacing:2px;font:11px ui-monospace,monospace}.map th{font-weight:400;color:var(--faint);"
    "padding:0 4px 0 0;text-align:right}.map thead th{vertical-align:bottom;padding:0 0 "
    "4px;text-align:center}"
    ".map thead span{writing-mode:vertical-rl;transform:rotate(180deg);white-space:nowrap}"
    ".map td{padding:0}.loose th{text-align:left;padding:0 0 0 6px}\n"
    ".cell{display:block;box-sizing:border-box;width:20px;height:20px;border-radius:4px;text-align:center;"
    "font:700 11px/18px system-ui;text-decoration:none;border:1px solid}"
    ".cell.same{background:var(--same);border:0}.cell.changed{border-color:#8884}"
    "a.cell:hover,a.cell:focus{outline:2px solid var(--ink)}\n"
    ".same,.opaque{color:var(--faint)}.changed{color:var(--changed)}.shape{color:var(--shape)}"
    ".only_a,.only_b{color:var(--only)}\n"
    ".legend{margin-bottom:24px;font-size:13px;gap:12px 20px}.legend .cell{display:inline-block;"
    "vertical-align:middle;margin-right:6px}.bar{position:relative;width:320px;height:18px;border-radius:4px;"
    "margin:0 20px 18px 0}.bar i{position:absolute;top:20px;transform:translateX(-50%);font-style:normal;"
    "font-size:11px;color:var(--faint)}\n"
    ".list{border-collapse:collapse;width:100%;font-size:13px}.list th{color:var(--faint);font-weight:600}"
    ".list th,.list td{padding:5px 8px;text-align:left;vertical-align:top}.list td{border-top:1px solid "
    "var(--line)}"
    ".list .n{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}.list "
    "b{white-space:nowrap}"
    ".key{font-family:ui-monospace,monospace;overflow-wrap:anywhere;min-width:16em}"
    "tr:target{background:#3584e433}tr{scroll-margin:40vh}\n";

static void
append_text (GString *page, const char *text)
{
  g_autofree char *printable = sut_text_printable (text != NULL ? text : "");
  g_autofree char *escaped = g_markup_escape_text (printable, -1);

  g_string_append (page, escaped);
}

/* @before and @after are markup. @text: (nullable) */
static void
append (GString *page, const char *before, const char *text, const char *after)
{
  g_string_append (page, before);
  append_text (page, text);
  g_string_append (page, after);
}

static void
append_number (GString *page, const char *before, const char *format, double value, const char *after)
{
  char text[G_ASCII_DTOSTR_BUF_SIZE];

  append (page, before, isnan (value) ? "" : g_ascii_formatd (text, sizeof text, format, value), after);
}

/* Colour is never the only cue. */
static const char *
get_mark (SutDiffStatus status)
{
  static const char *const marks[SUT_N_DIFF_STATUSES] = {
    [SUT_DIFF_SHAPE] = "≠",
    [SUT_DIFF_ONLY_A] = "A",
    [SUT_DIFF_ONLY_B] = "B",
    [SUT_DIFF_OPAQUE] = "?",
  };

  return marks[status];
}

static void
append_cell (GString *page, const SutReport *self, const SutColorScale *scale, guint index)
{
  const SutDiffResult *result;

  g_string_append (page, "<td>");
  if (index == SUT_MAP_EMPTY)
    return;
  result = sut_diff_get_result (self->diff, index);
  g_string_append_printf (page, "<a href=\"#t%u\" class=\"cell %s\"", index,
                          sut_diff_status_name (result->status));
  if (result->status == SUT_DIFF_CHANGED)
    g_string_append_printf (page, " style=\"background:#%06x\"",
                            sut_model_map_get_color (scale, result) & 0xFFFFFF);
  append (page, " title=\"", sut_diff_get_pair (self->diff, index)->key, ": ");
  append_text (page, sut_diff_status_title (result->status));
  if (result->status == SUT_DIFF_CHANGED)
    append_number (page, " ", "%.3g", result->rel_l2, "");
  append (page, "\">", result->nonfinite > 0 ? "!" : get_mark (result->status), "</a>");
}

static void
append_stack (GString *page, const SutReport *self, const SutColorScale *scale, const SutMapSection *section)
{
  append (page, "<div><h3>", section->name, "</h3><table class=\"map\"><thead><tr><th>");
  for (guint role = 0; role < section->roles->len; role++)
    append (page, "<th><span>", section->roles->pdata[role], "</span>");
  g_string_append (page, "<tbody>");
  for (guint layer = 0; layer < section->layers->len; layer++)
    {
      append (page, "\n<tr><th>", section->layers->pdata[layer], "");
      for (guint role = 0; role < section->roles->len; role++)
        append_cell (page, self, scale, sut_map_section_get (section, layer, role));
    }
  g_string_append (page, "</table></div>\n");
}

static void
append_loose (GString *page, const SutReport *self, const SutColorScale *scale, const SutMapSection *section)
{
  append (page, "<div><h3>", _ ("Outside the layers"), "</h3><table class=\"map loose\">");
  for (guint role = 0; role < section->roles->len; role++)
    {
      g_string_append (page, "\n<tr>");
      append_cell (page, self, scale, sut_map_section_get (section, 0, role));
      append (page, "<th>", section->roles->pdata[role], "");
    }
  g_string_append (page, "</table></div>\n");
}

static void
append_color_bar (GString *page, const SutColorScale *scale)
{
  double ticks[MAX_TICKS];
  int n_ticks = sut_color_scale_get_ticks (scale, ticks, MAX_TICKS);

  append (page, "<span>", _ ("Relative change"),
          "</span><div class=\"bar\" style=\"background:linear-gradient(90deg");
  for (int i = 0; i <= GRADIENT_STOPS; i++)
    g_string_append_printf (page, ",#%06x",
                            sut_colormap_get_color (scale->map, (double) i / GRADIENT_STOPS) & 0xFFFFFF);
  g_string_append (page, ")\">");
  for (int i = 0; i < n_ticks; i++)
    {
      append_number (page, "<i style=\"left:", "%.1f", 100 * sut_color_scale_get_position (scale, ticks[i]),
                     "%\">");
      append_number (page, "", "%.3g", ticks[i], "</i>");
    }
  g_string_append (page, "</div>");
}

static void
append_map (GString *page, const SutReport *self)
{
  g_autoptr (GPtrArray) sections = sut_model_map_new (self->diff);
  SutColorScale scale;

  sut_model_map_fit_scale (self->diff, &scale);
  append (page, "<h2>", _ ("Model map"), "</h2><div class=\"card\"><div class=\"row legend\">");
  if (sut_diff_count (self->diff, SUT_DIFF_CHANGED) > 0)
    append_color_bar (page, &scale);
  for (SutDiffStatus status = SUT_DIFF_SAME; status < SUT_N_DIFF_STATUSES; status++)
    if (status != SUT_DIFF_CHANGED && sut_diff_count (self->diff, status) > 0)
      {
        append (page, "<span><span class=\"cell ", sut_diff_status_name (status), "\">");
        append (page, "", get_mark (status), "</span>");
        append (page, "", sut_diff_status_title (status), "</span>");
      }
  g_string_append (page, "</div><div class=\"row\">\n");
  for (guint i = 0; i < sections->len; i++)
    {
      const SutMapSection *section = sections->pdata[i];

      (*section->name != '\0' ? append_stack : append_loose) (page, self, &scale, section);
    }
  g_string_append (page, "</div></div>\n");
}

static void
append_status (GString *page, SutDiffStatus status)
{
  append (page, "<td><b class=\"", sut_diff_status_name (status), "\">");
  append (page, "", sut_diff_status_title (status), "</b>");
}

static void
append_row (GString *page, const SutReport *self, guint index)
{
  const SutDiffPair *pair = sut_diff_get_pair (self->diff, index);
  const SutDiffResult *result = sut_diff_get_result (self->diff, index);
  const SutExplanation *explanation = sut_explanations_get (self->explanations, index);
  const SutDiffResult *figures = sut_explanation_get_figures (explanation, result);
  g_autofree char *remark = sut_explanation_dup_remark (explanation, pair, result);

  g_string_append_printf (page, "\n<tr id=\"t%u\">", index);
  append (page, "<td class=\"key\">", pair->key, "");
  append_status (page, result->status);
  append_number (page, "<td class=\"n\">", "%.3g", figures->rel_l2, "");
  append_number (page, "<td class=\"n\">", "%.3g", figures->max_abs, "");
  append_number (page, "<td class=\"n\">", "%.3g", figures->mean_abs, "");
  append_number (page, "<td class=\"n\">", "%.6f", figures->cosine, "");
  append_number (page, "<td class=\"n\">", "%.4g", figures->has_figures ? 100 * figures->share_changed : NAN,
                 figures->has_figures ? "%" : "");
  append (page, "<td>", remark, "");
}

/* What has no partner first, then the greatest changes, then what is the same. */
static double
get_weight (const SutDiffResult *result)
{
  if (result->status == SUT_DIFF_SAME)
    return -1;
  return result->nonfinite == 0 && result->rel_l2 >= 0 ? result->rel_l2 : INFINITY;
}

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer diff)
{
  guint x = *(const guint *) a, y = *(const guint *) b;
  double first = get_weight (sut_diff_get_result (diff, x)),
         second = get_weight (sut_diff_get_result (diff, y));

  if (first != second)
    return first > second ? -1 : 1;
  return sut_text_compare_natural (sut_diff_get_pair (diff, x)->key, sut_diff_get_pair (diff, y)->key);
}

static void
append_table (GString *page, const SutReport *self)
{
  const char *figures[] = { _ ("Relative L2"), _ ("Max abs"), _ ("Mean abs"), _ ("Cosine"), _ ("Changed") };
  g_autoptr (GArray) order = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; i < sut_diff_get_length (self->diff); i++)
    g_array_append_val (order, i);
  g_array_sort_with_data (order, compare_rows, self->diff);

  append (page, "<h2>", _ ("Tensors and values"), "</h2>");
  append (page, "<p>",
          _ ("The greatest changes come first. Relative L2 is the norm of A − B over the norm of A."),
          "</p>");
  append (page, "<div class=\"card\"><table class=\"list\"><tr><th>", _ ("Key"), "");
  append (page, "<th>", _ ("Status"), "");
  for (gsize i = 0; i < G_N_ELEMENTS (figures); i++)
    append (page, "<th class=\"n\">", figures[i], "");
  append (page, "<th>", _ ("Remark"), "");
  for (guint i = 0; i < order->len; i++)
    append_row (page, self, g_array_index (order, guint, i));
  g_string_append (page, "</table></div>\n");
}

static void
append_side_changes (GString *page, const GPtrArray *changes)
{
  if (changes->len == 0)
    return;
  append (page, "<h2>", _ ("Configuration, metadata and tokenizer"), "</h2>");
  append (page, "<div class=\"card\"><table class=\"list\"><tr><th>", _ ("Part"), "");
  append (page, "<th>", _ ("Name"), "<th>A<th>B");
  for (guint i = 0; i < changes->len; i++)
    {
      const SutSideChange *change = changes->pdata[i];

      append (page, "\n<tr><td>", sut_part_title (change->part), "");
      append (page, "<td class=\"key\">", sut_side_change_get_title (change), "");
      append (page, "<td class=\"key\">", change->a != NULL ? change->a : "—", "");
      append (page, "<td class=\"key\">", change->b != NULL ? change->b : "—", "");
    }
  g_string_append (page, "</table></div>\n");
}

static void
append_heading (GString *page, const SutReport *self)
{
  SutTolerance tolerance = sut_diff_get_tolerance (self->diff);
  g_autofree char *absolute = sut_text_from_double (tolerance.absolute);
  g_autofree char *relative = sut_text_from_double (tolerance.relative);
  g_autofree char *rule =
      g_strdup_printf (_ ("An element counts as changed if |a − b| > %s + %s × |b|."), absolute, relative);

  append (page, "<h1><span><small>A</small>", self->name_a, "</span> ");
  append (page, "<span><small>B</small>", self->name_b, "</span></h1>");
  append (page, "<p>",
          tolerance.absolute + tolerance.relative > 0 ? rule : _ ("Every element was compared exactly."),
          "</p>");
  g_string_append (page, "<div class=\"row counts\">");
  for (SutDiffStatus status = SUT_DIFF_SAME; status < SUT_N_DIFF_STATUSES; status++)
    if (sut_diff_count (self->diff, status) > 0)
      {
        g_string_append_printf (page, "<div class=\"card\"><b class=\"%s\">%u</b>",
                                sut_diff_status_name (status), sut_diff_count (self->diff, status));
        append (page, "", sut_diff_status_title (status), "</div>");
      }
  g_string_append (page, "</div>\n");
}

GBytes *
sut_report_render_html (const SutReport *self)
{
  GString *page = g_string_new (
      "<!DOCTYPE html>\n<html><head><meta charset=\"utf-8\">"
      "<meta name=\"viewport\" content=\"width=device-width\"><meta name=\"generator\" content=\"Suture\">"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
      "'unsafe-inline'\">\n");

  append (page, "<title>", self->name_a, " ↔ ");
  append (page, "", self->name_b, "</title>\n");
  g_string_append_printf (page, "<style>\n%s</style></head><body>\n", style);
  append_heading (page, self);
  append_map (page, self);
  append_side_changes (page, self->side_changes);
  append_table (page, self);
  g_string_append (page, "</body></html>\n");
  return g_string_free_to_bytes (page);
}
