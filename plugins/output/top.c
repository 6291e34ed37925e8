#include "heading.h"

#define NARROWEST_COLUMN 8

/* Without a base, this is the value itself. */
static uint64_t change(const uint64_t values[WF_COLUMNS])
{
	return WF_MAX(values[WF_VALUE], values[WF_BASE]) -
	       WF_MIN(values[WF_VALUE], values[WF_BASE]);
}

static int by_weight(const void *left, const void *right)
{
	const struct wf_name_sum *a = left, *b = right;

	if (!a->name || !b->name)
		return !a->name - !b->name;
	if (change(a->flat) != change(b->flat))
		return WF_COMPARE(change(b->flat), change(a->flat));
	if (change(a->cumulative) != change(b->cumulative))
		return WF_COMPARE(change(b->cumulative), change(a->cumulative));
	return strcmp(a->name, b->name);
}

/* A value and its percentage; or in a comparison, the base, the value and the change. */
static void write_cells(const struct wf_profile *profile, const uint64_t values[WF_COLUMNS],
			int width, FILE *out)
{
	struct wf_short_text value = wf_profile_value_text(profile, values[WF_VALUE], false);
	char signed_change[sizeof(value.text) + 1];

	if (!profile->compared) {
		fprintf(out, "%*s %6.2f%% ", width, value.text,
			wf_percent(values[WF_VALUE], profile->nodes.items[0].total[WF_VALUE]));
		return;
	}
	snprintf(signed_change, sizeof(signed_change), "%s%s",
		 !change(values)		      ? ""
		 : values[WF_VALUE] > values[WF_BASE] ? "+"
						      : "-",
		 wf_profile_value_text(profile, change(values), false).text);
	fprintf(out, "%*s %*s %*s ", width,
		wf_profile_value_text(profile, values[WF_BASE], false).text, width, value.text,
		width + 1, signed_change);
}

static struct wf_error *write_top(const struct wf_profile *profile,
				  const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(wf_drop_memory)
	struct wf_name_sum *rows = wf_profile_sum_by_name(profile);

	if (!rows)
		return wf_memory_check();

	size_t used = profile->names.blobs.count;

	qsort(rows, used, sizeof(*rows), by_weight);
	while (used && !rows[used - 1].name)
		used--;

	const uint64_t *totals = profile->nodes.items[0].total;
	uint64_t largest = WF_MAX(totals[WF_VALUE], totals[WF_BASE]);
	size_t shown = options->rows ? WF_MIN(used, options->rows) : used;
	int digits = (int)strlen(wf_profile_value_text(profile, largest, false).text) +
		     (int)profile->decimals;
	int width = WF_MAX(digits, NARROWEST_COLUMN);

	write_heading(profile, options, out);
	if (profile->compared)
		fprintf(out, "\n%*s %*s %*s %*s %*s %*s  name\n", width, "flat-was", width, "flat",
			width + 1, "change", width, "cum-was", width, "cum", width + 1, "change");
	else
		fprintf(out, "\n%*s %7s %*s %7s  name\n", width, "flat", "flat%", width, "cum",
			"cum%");
	for (const struct wf_name_sum *row = rows; row < rows + shown; row++) {
		write_cells(profile, row->flat, width, out);
		write_cells(profile, row->cumulative, width, out);
		fprintf(out, " %s\n", row->name);
	}
	if (shown < used)
		fprintf(out, "(%zu more; --rows 0 shows all)\n", used - shown);
	return wf_memory_check();
}

const struct wf_output wf_output_top = {
	.name = "top",
	.summary = "a table of frames by their own and their cumulative value",
	.extensions = ".top .txt",
	.write = write_top,
};
