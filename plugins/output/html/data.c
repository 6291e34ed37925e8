/* A graph's data in the report. Its arrays are too large to build with json-c, so they stream. */
#include <inttypes.h>
#include <zlib.h>

#include "html.h"
#include "plugins/output/colour.h"

#define QUICK_LEVEL 3	 /* of zlib; its usual one is several times slower on columns of digits */
#define BASE64_LINE 3072 /* bytes of input for each line of output */

static void write_base64(const uint8_t *bytes, size_t size, FILE *out)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t i = 0; i < size; i += 3) {
		size_t count = WF_MIN(size - i, 3);
		uint32_t group = 0;

		for (size_t j = 0; j < 3; j++)
			group = group << 8 | (j < count ? bytes[i + j] : 0);
		if (i % BASE64_LINE == 0)
			fputc('\n', out);
		for (size_t j = 0; j < 4; j++)
			fputc(j <= count ? digits[group >> (18 - 6 * j) & 63] : '=', out);
	}
}

static void write_frames(const struct wf_profile *profile, FILE *out)
{
	fputs("\"frames\":[[\"all\",5,\"#d4d7dd\"]", out);
	for (uint32_t frame = 1; frame <= profile->frames.count; frame++) {
		fputs(",[", out);
		wf_write_json(out, wf_profile_name(profile, frame));
		fprintf(out, ",%u,\"#%06x\"]", wf_profile_frame_at(profile, frame)->kind,
			frame_colour(profile, frame));
	}
	fputs("],", out);
}

/* Two numbers for each node but the root: the distance back to its parent, and its frame. */
static void write_nodes(const struct html_graph *graph, FILE *out)
{
	const struct wf_profile *profile = graph->profile;
	size_t count = graph->series ? profile->branches.count : profile->nodes.count - 1;

	fputs("\"nodes\":[", out);
	for (size_t i = 1; i <= count; i++) {
		struct wf_branch_key key =
			graph->series ? profile->branches.items[i - 1].key
				      : (struct wf_branch_key){ profile->nodes.items[i].parent,
								profile->nodes.items[i].frame };

		fprintf(out, "%s%zu,%u", i > 1 ? "," : "", i - key.parent, key.frame);
	}
	fputs("],", out);
}

static int by_key(const void *left, const void *right)
{
	const struct wf_cell_key *a = left, *b = right;

	if (a->branch != b->branch)
		return WF_COMPARE(a->branch, b->branch);
	if (a->tid != b->tid)
		return WF_COMPARE(a->tid, b->tid);
	return WF_COMPARE(a->share, b->share) ?: WF_COMPARE(a->length, b->length) ?: WF_COMPARE(a->bucket, b->bucket);
}

/*
 * One array for each field of the cells, which compresses better than one for each cell. All but
 * the value are stored as the difference from the previous cell.
 */
static void write_cells(struct wf_series *series, FILE *out)
{
	static const char *const columns[] = { "node",	      "tid",	"share",
					       "lengthClass", "bucket", "value" };

	wf_series_rescale(series);
	wf_vec_sort(&series->cells, by_key);
	for (size_t column = 0; column < WF_COUNT(columns); column++) {
		int64_t last = 0;

		fprintf(out, "\"%s\":[", columns[column]);
		wf_vec_for_each(cell, &series->cells) {
			int64_t fields[] = { cell->key.branch, cell->key.tid, cell->key.share,
					     cell->key.length, cell->key.bucket };

			fputs(cell == series->cells.items ? "" : ",", out);
			if (column == WF_COUNT(fields)) {
				fprintf(out, "%" PRIu64, cell->value);
				continue;
			}
			fprintf(out, "%" PRId64, fields[column] - last);
			last = fields[column];
		}
		fputs("],", out);
	}
}

static void write_values(const struct wf_profile *profile, FILE *out)
{
	for (int column = 0; column <= profile->compared; column++) {
		fputs(column == WF_BASE ? "\"base\":[" : "\"self\":[", out);
		wf_vec_for_each(node, &profile->nodes)
			fprintf(out, "%s%s", node->depth ? "," : "",
				wf_profile_value_text(profile, node->self[column], false).text);
		fputs("],", out);
	}
}

struct wf_error *html_write_packed(const char *class, const char *json, FILE *out)
{
	uLongf size = compressBound(strlen(json));
	WF_SCOPED(wf_drop_memory) uint8_t *packed = wf_alloc(size, 1);

	if (!packed ||
	    compress2(packed, &size, (const uint8_t *)json, strlen(json), QUICK_LEVEL) != Z_OK)
		return wf_out_of_memory();
	fprintf(out, "<script type=\"application/octet-stream\" class=\"%s\">", class);
	write_base64(packed, size, out);
	fputs("</script>\n", out);
	return wf_memory_check();
}

struct wf_error *html_write_graph(const struct html_graph *graph, FILE *out)
{
	WF_SCOPED(wf_drop_memory) char *text = NULL;
	size_t size = 0;
	FILE *json = open_memstream(&text, &size);

	if (!json)
		return wf_out_of_memory();
	fputc('{', json);
	write_frames(graph->profile, json);
	write_nodes(graph, json);
	if (graph->series)
		write_cells(graph->series, json);
	else
		write_values(graph->profile, json);
	fputs("\"unit\":", json);
	wf_write_json(json, graph->profile->unit);
	fputc('}', json);

	return ferror(json) | fclose(json) ? wf_out_of_memory()
					   : html_write_packed("graph", text, out);
}
