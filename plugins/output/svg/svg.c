/*
 * Draws the flame graph, so that it shows without a script too, and embeds the whole tree for
 * flame.js, which redraws it on zoom and search.
 */
#include <inttypes.h>
#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/plugin.h>
#include <wakeflame/text.h>

#include "plugins/output/colour.h"

#define MARGIN 10
#define ROW_HEIGHT 16
#define LABEL_INSET 3
#define LABEL_BASELINE 11.5
#define CHARACTER_WIDTH 6.7 /* of the style sheet's monospace font */
#define SHORTEST_LABEL 3
#define TITLE_BASELINE 24
#define NOTE_HEIGHT 16
#define NOTE_CHARACTER_WIDTH 6.8
#define FOOTER_HEIGHT 32

WF_EMBED_TEXT(svg_script, "plugins/output/svg/flame.js");
WF_EMBED_TEXT(svg_style, "plugins/output/svg/flame.css");

struct drawing {
	const struct wf_profile *profile;
	const struct wf_output_options *options;
	FILE *out;
	uint64_t *extents; /* by node: its width, in units of value */
	double scale;	   /* pixels for one unit of value */
	double min_width;  /* pixels */
	unsigned int top, rows;
};

/* In a comparison a stack is as wide as its larger value, so that what has vanished shows. */
static uint64_t own_extent(const struct wf_node *node)
{
	return WF_MAX(node->self[WF_VALUE], node->self[WF_BASE]);
}

static uint64_t extent_of(const struct drawing *drawing, const struct wf_node *node)
{
	return drawing->extents[node - drawing->profile->nodes.items];
}

static uint64_t *measure(const struct wf_profile *profile)
{
	uint64_t *extents = wf_alloc(profile->nodes.count, sizeof(*extents));

	for (size_t i = profile->nodes.count; extents && i-- > 1;) {
		extents[i] += own_extent(&profile->nodes.items[i]);
		extents[profile->nodes.items[i].parent] += extents[i];
	}
	return extents;
}

/* Without the _[k] and its kin that collapsing scripts append as hints for colours. */
static char *shown_name(const struct wf_profile *profile, uint32_t frame)
{
	const char *name = wf_profile_name(profile, frame);
	size_t length = strlen(name), hint = strlen("_[k]");
	bool hinted = length > hint && wf_starts_with(name + length - hint, "_[") &&
		      strchr("kwij", name[length - 2]) && name[length - 1] == ']';

	return wf_format("%.*s", (int)(hinted ? length - hint : length), name);
}

static bool is_drawn(const struct drawing *drawing, const struct wf_node *node)
{
	uint64_t extent = extent_of(drawing, node);

	return extent && (double)extent * drawing->scale >= drawing->min_width;
}

/* Wraps `text` into centred lines below `*y`. Without `out` it only measures. */
static void write_note(const struct drawing *drawing, FILE *out, const char *class,
		       const char *text, unsigned int *y)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);
	size_t room = (size_t)((drawing->options->width - 2 * MARGIN) / NOTE_CHARACTER_WIDTH);

	for (char *line = clean; line && *line;) {
		size_t size = wf_text_wrap(line, room);

		*y += NOTE_HEIGHT;
		if (out) {
			char after = line[size];

			line[size] = '\0';
			fprintf(out, "<text class=\"%s\" x=\"50%%\" y=\"%u\">", class, *y);
			wf_write_xml(out, line);
			fputs("</text>\n", out);
			line[size] = after;
		}
		line += size;
	}
}

static char *join_remarks(const struct wf_notes *remarks)
{
	char *joined = wf_strdup("");

	wf_vec_for_each(remark, remarks) {
		char *longer =
			joined ? wf_format("%s%s%s", joined, *joined ? " \u00b7 " : "", *remark)
			       : NULL;

		free(joined);
		joined = longer;
	}
	return joined;
}

/* Returns where the graph can start. */
static unsigned int write_notes(const struct drawing *drawing, FILE *out)
{
	WF_SCOPED(wf_drop_memory) char *remarks = join_remarks(&drawing->profile->remarks);
	unsigned int y = TITLE_BASELINE + 2;

	if (drawing->options->subtitle)
		write_note(drawing, out, "subtitle", drawing->options->subtitle, &y);
	write_note(drawing, out, "subtitle", remarks ? remarks : "", &y);
	wf_vec_for_each(warning, &drawing->profile->warnings) {
		WF_SCOPED(wf_drop_memory) char *text = wf_format("Warning: %s", *warning);

		write_note(drawing, out, "warning", text ? text : "", &y);
	}
	if (drawing->profile->compared)
		write_note(drawing, out, "subtitle",
			   "Red has grown and blue has shrunk. Each stack is as wide as the larger "
			   "of its two values.",
			   &y);
	if (!drawing->extents[0])
		write_note(drawing, out, "subtitle", "There is nothing to show.", &y);
	return y + MARGIN;
}

static void write_label(FILE *out, const char *name, double width)
{
	double room = (width - 2 * LABEL_INSET) / CHARACTER_WIDTH;
	size_t fits = room < SHORTEST_LABEL ? 0 : (size_t)room;

	if (wf_text_length(name) <= fits) {
		wf_write_xml(out, name);
	} else if (fits) {
		WF_SCOPED(wf_drop_memory)
		char *cut = wf_format("%.*s..", (int)wf_text_prefix(name, fits - 2), name);

		wf_write_xml(out, cut ? cut : "");
	}
}

static void write_values(const struct wf_profile *profile, const struct wf_node *node, FILE *out)
{
	uint64_t value = node->total[WF_VALUE], base = node->total[WF_BASE];

	fprintf(out, " (%s ", wf_profile_value_text(profile, value, true).text);
	wf_write_xml(out, profile->unit);
	fprintf(out, ", %.2f%%", wf_percent(value, profile->nodes.items[0].total[WF_VALUE]));
	if (profile->compared)
		fprintf(out, "; was %s, %c%s", wf_profile_value_text(profile, base, true).text,
			value < base ? '-' : '+',
			wf_profile_value_text(profile, WF_MAX(value, base) - WF_MIN(value, base),
					      true)
				.text);
	fputc(')', out);
}

static void write_frame(const struct drawing *drawing, const struct wf_node *node, uint64_t offset)
{
	const struct wf_profile *profile = drawing->profile;
	WF_SCOPED(wf_drop_memory) char *name = shown_name(profile, node->frame);
	unsigned int row =
		drawing->options->inverted ? node->depth : drawing->rows - 1 - node->depth;
	unsigned int y = drawing->top + row * ROW_HEIGHT;
	double x = MARGIN + (double)offset * drawing->scale;
	double width = (double)extent_of(drawing, node) * drawing->scale;
	FILE *out = drawing->out;

	if (!name)
		return;
	fprintf(out, "<g data-node=\"%td\"><title>", node - profile->nodes.items);
	wf_write_xml(out, name);
	write_values(profile, node, out);
	fputs("</title>", out);
	fprintf(out,
		"<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"#%06x\"/>",
		x, y, width, ROW_HEIGHT - 1,
		profile->compared ? change_colour(node) : frame_colour(profile, node->frame));
	fprintf(out, "<text x=\"%.2f\" y=\"%.1f\">", x + LABEL_INSET, y + LABEL_BASELINE);
	write_label(out, name, width);
	fputs("</text></g>\n", out);
}

static void write_frames(const struct drawing *drawing)
{
	uint64_t offset = 0;

	fputs("<g id=\"frames\">\n", drawing->out);
	/* A node's own value lies to the left of its children. */
	wf_vec_for_each(node, &drawing->profile->nodes) {
		if (is_drawn(drawing, node))
			write_frame(drawing, node, offset);
		offset += own_extent(node);
	}
	fputs("</g>\n", drawing->out);
}

static struct json_object *json_layout(const struct drawing *drawing)
{
	const struct {
		const char *key;
		double value;
	} numbers[] = {
		{ "width", drawing->options->width },
		{ "margin", MARGIN },
		{ "top", drawing->top },
		{ "rows", drawing->rows },
		{ "rowHeight", ROW_HEIGHT },
		{ "footer", FOOTER_HEIGHT },
		{ "inset", LABEL_INSET },
		{ "baseline", LABEL_BASELINE },
		{ "characterWidth", CHARACTER_WIDTH },
		{ "shortestLabel", SHORTEST_LABEL },
		{ "minWidth", drawing->min_width },
	};
	struct json_object *layout = json_object_new_object();

	for (size_t i = 0; i < WF_COUNT(numbers); i++)
		wf_json_set(layout, numbers[i].key, json_object_new_double(numbers[i].value));
	wf_json_set(layout, "inverted", json_object_new_boolean(drawing->options->inverted));
	return layout;
}

/* The frames and nodes are streamed, since as json-c's objects they would outweigh the profile. */
static void write_data(const struct drawing *drawing)
{
	const struct wf_profile *profile = drawing->profile;
	FILE *out = drawing->out;

	fputs("<metadata id=\"data\">{\"layout\":", out);
	wf_json_write(out, json_layout(drawing), false);
	fprintf(out,
		",\"compared\":%s,\"decimals\":%u,\"unit\":", profile->compared ? "true" : "false",
		profile->decimals);
	wf_write_json(out, profile->unit);
	fputs(",\n\"frames\":[", out);
	for (uint32_t frame = 0; frame <= profile->frames.count; frame++) {
		WF_SCOPED(wf_drop_memory) char *name = shown_name(profile, frame);

		fputs(frame ? ",\n[" : "[", out);
		wf_write_json(out, name ? name : "");
		fprintf(out, ",\"#%06x\"]", frame_colour(profile, frame));
	}
	fputs("],\n\"nodes\":[", out);
	wf_vec_for_each(node, &profile->nodes) {
		fprintf(out, "%s%u,%u,%" PRIu64,
			node->depth ? (node->depth == 1 ? ",\n" : ",") : "", node->frame,
			node->depth, node->self[WF_VALUE]);
		if (profile->compared)
			fprintf(out, ",%" PRIu64 ",\"#%06x\"", node->self[WF_BASE],
				change_colour(node));
	}
	fputs("]}</metadata>\n", out);
}

/* The script keeps both bands in the window, so they come after the frames. */
static void write_bands(const struct drawing *drawing, unsigned int height)
{
	const struct wf_output_options *options = drawing->options;
	unsigned int right = options->width - MARGIN;
	FILE *out = drawing->out;

	fprintf(out,
		"<g id=\"heading\"><rect width=\"100%%\" height=\"%u\" fill=\"#fafafc\"/>\n"
		"<text id=\"title\" x=\"50%%\" y=\"%d\">",
		drawing->top - 1, TITLE_BASELINE);
	wf_write_xml(out, options->title ? options->title : drawing->profile->title);
	fputs("</text>\n", out);
	write_notes(drawing, out);
	fprintf(out,
		"<text id=\"reset\" class=\"button hidden\" x=\"%d\" y=\"%d\">Reset Zoom</text>\n"
		"<text id=\"search\" class=\"button right hidden\" x=\"%u\" "
		"y=\"%d\">Search</text>\n"
		"<text id=\"ignore-case\" class=\"button right hidden\" x=\"%u\" y=\"%d\">"
		"<title>Ignore case (Ctrl-I)</title>ic</text></g>\n",
		MARGIN, TITLE_BASELINE, right - 3 * MARGIN, TITLE_BASELINE, right, TITLE_BASELINE);
	fprintf(out,
		"<g id=\"footer\" transform=\"translate(0 %u)\">"
		"<rect width=\"100%%\" height=\"%d\" fill=\"#fafafc\"/>\n"
		"<text id=\"details\" x=\"%d\" y=\"%d\"/>\n"
		"<text id=\"matched\" class=\"right\" x=\"%u\" y=\"%d\"/></g>\n",
		height - FOOTER_HEIGHT, FOOTER_HEIGHT, MARGIN, FOOTER_HEIGHT - MARGIN, right,
		FOOTER_HEIGHT - MARGIN);
}

static struct wf_error *write_svg(const struct wf_profile *profile,
				  const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(wf_drop_memory) uint64_t *extents = measure(profile);

	if (!extents)
		return wf_memory_check();

	struct drawing drawing = {
		.profile = profile,
		.options = options,
		.out = out,
		.scale = (options->width - 2.0 * MARGIN) / (double)WF_MAX(extents[0], 1),
		.extents = extents,
		.min_width = options->min_width,
	};

	if (options->min_width_is_percent)
		drawing.min_width *= (options->width - 2.0 * MARGIN) / 100;
	drawing.top = write_notes(&drawing, NULL);
	wf_vec_for_each(node, &profile->nodes)
		if (is_drawn(&drawing, node))
			drawing.rows = WF_MAX(drawing.rows, node->depth + 1);

	unsigned int height = drawing.top + drawing.rows * ROW_HEIGHT + FOOTER_HEIGHT;

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" "
		"viewBox=\"0 0 %u %u\">\n<style>\n%s</style>\n"
		"<rect id=\"background\" width=\"100%%\" height=\"100%%\" fill=\"#fafafc\"/>\n",
		options->width, height, options->width, height, svg_style);
	write_frames(&drawing);
	write_bands(&drawing, height);
	write_data(&drawing);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svg_script);
	return wf_memory_check();
}

const struct wf_output wf_output_svg = {
	.name = "svg",
	.summary = "a flame graph with zoom and search",
	.extensions = ".svg",
	.write = write_svg,
};
