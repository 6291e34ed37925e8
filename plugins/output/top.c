#include <inttypes.h>

#include <wakeflame/plugin.h>
#include <wakeflame/text.h>

struct row {
	const char *name;
	uint64_t flat, cumulative;
	uint32_t counted_until; /* nodes before this are inside a call that is already counted */
};

static int by_weight(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (!a->name || !b->name)
		return !a->name - !b->name;
	if (a->flat != b->flat)
		return WF_COMPARE(b->flat, a->flat);
	if (a->cumulative != b->cumulative)
		return WF_COMPARE(b->cumulative, a->cumulative);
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

		if (frame->kind == WF_FRAME_HOP && !node->self[WF_VALUE])
			continue;
		used += !row->name;
		row->name = wf_profile_name(profile, node->frame);
		row->flat += node->self[WF_VALUE];
		if (i >= row->counted_until) {
			row->cumulative += node->total[WF_VALUE];
			row->counted_until = node->end;
		}
	}
	qsort(rows, profile->names.blobs.count, sizeof(*rows), by_weight);
	return used;
}

static void write_line(FILE *out, const char *label, const char *text)
{
	fputs(label, out);
	wf_write_text(out, text);
	fputc('\n', out);
}

static void write_heading(const struct wf_profile *profile, const struct wf_output_options *options,
			  FILE *out)
{
	wf_write_text(out, options->title ? options->title : profile->title);
	fprintf(out, ": %s %s\n", wf_count_text(profile->nodes.items[0].total[WF_VALUE]).text,
		wf_unit_name(profile->unit));
	if (options->subtitle)
		write_line(out, "", options->subtitle);
	wf_vec_for_each(remark, &profile->remarks)
		write_line(out, "", *remark);
	wf_vec_for_each(warning, &profile->warnings)
		write_line(out, "Warning: ", *warning);
}

static struct wf_error *write_top(const struct wf_profile *profile,
				  const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(wf_drop_memory)
	struct row *rows = wf_alloc(profile->names.blobs.count, sizeof(*rows));

	if (!rows)
		return wf_memory_check();

	uint64_t total = profile->nodes.items[0].total[WF_VALUE];
	size_t used = sum_by_name(profile, rows);
	size_t shown = options->rows ? WF_MIN(used, options->rows) : used;
	int width = WF_MAX(snprintf(NULL, 0, "%" PRIu64, total), 8);

	write_heading(profile, options, out);
	fprintf(out, "\n%*s %7s %*s %7s  name\n", width, "flat", "flat%", width, "cum", "cum%");
	for (const struct row *row = rows; row < rows + shown; row++)
		fprintf(out, "%*" PRIu64 " %6.2f%% %*" PRIu64 " %6.2f%%  %s\n", width, row->flat,
			wf_percent(row->flat, total), width, row->cumulative,
			wf_percent(row->cumulative, total), row->name);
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
