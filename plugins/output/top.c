#include <wakeflame/plugin.h>

#define NARROWEST_COLUMN 8

struct row {
	const char *name;
	uint64_t flat[WF_COLUMNS], cumulative[WF_COLUMNS];
	uint32_t counted_until; /* nodes before this are inside a call that is already counted */
};

/* Without a base, this is the value itself. */
static uint64_t change(const uint64_t values[WF_COLUMNS])
{
	return WF_MAX(values[WF_VALUE], values[WF_BASE]) -
	       WF_MIN(values[WF_VALUE], values[WF_BASE]);
}

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (!a->name || !b->name)
		return !a->name - !b->name;
	if (change(a->flat) != change(b->flat))
		return WF_COMPARE(change(b->flat), change(a->flat));
	if (change(a->cumulative) != change(b->cumulative))
		return WF_COMPARE(change(b->cumulative), change(a->cumulative));
	return strcmp(a->name, b->name);
}

/* Fills `rows`, which has one for each name, and returns how many are used. */
static size_t sum_by_name(const struct wf_profile *profile, struct row *rows)
{
	size_t used = 0;

	for (uint32_t i = 1; i < profile->nodes.count; i++) {
		const struct wf_node *node = &profile->nodes.items[i];
		const struct wf_frame *frame = wf_profile_frame_at(profile, node->frame);
		struct row *row = &rows[frame->name - 1];
		bool outermost = i >= row->counted_until;

		if (frame->kind == WF_FRAME_HOP && !node->self[WF_VALUE] && !node->self[WF_BASE])
			continue;
		used += !row->name;
		row->name = wf_profile_name(profile, node->frame);
		for (int column = 0; column < WF_COLUMNS; column++) {
			row->flat[column] += node->self[column];
			row->cumulative[column] += outermost ? node->total[column] : 0;
		}
		if (outermost)
			row->counted_until = node->end;
	}
	qsort(rows, profile->names.blobs.count, sizeof(*rows), by_weight);
	return used;
}

static void write_heading(const struct wf_profile *profile, const struct wf_output_options *options,
			  FILE *out)
{
	const uint64_t *totals = profile->nodes.items[0].total;

	wf_write_text(out, options->title ? options->title : profile->title);
	fprintf(out, ": %s %s", wf_profile_value_text(profile, totals[WF_VALUE], true).text,
		profile->unit);
	if (profile->compared)
		fprintf(out, ", was %s",
			wf_profile_value_text(profile, totals[WF_BASE], true).text);
	fputc('\n', out);
	if (options->subtitle) {
		wf_write_text(out, options->subtitle);
		fputc('\n', out);
	}
	wf_notes_write(&profile->remarks, "", out);
	wf_notes_write(&profile->warnings, "Warning: ", out);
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
	struct row *rows = wf_alloc(profile->names.blobs.count, sizeof(*rows));

	if (!rows)
		return wf_memory_check();

	const uint64_t *totals = profile->nodes.items[0].total;
	uint64_t largest = WF_MAX(totals[WF_VALUE], totals[WF_BASE]);
	size_t used = sum_by_name(profile, rows);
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
	for (const struct row *row = rows; row < rows + shown; row++) {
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
