/* The call graph in Graphviz's language. */
#include <math.h>

#include "graph.h"

#define LONGEST_NAME 60
#define NOTE_WIDTH 90
#define SMALLEST_FONT 9
#define FONT_RANGE 20
#define WIDEST_PEN 6
#define HEAVIEST_EDGE 100

struct drawing {
	const struct wf_profile *profile;
	const struct graph *graph;
	FILE *out;
};

/* Inside quotes, Graphviz reads escapes and HTML entities. */
static void write_escaped(FILE *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '"' || text[i] == '\\')
			fputc('\\', out);
		fputc(text[i], out);
		if (text[i] == '&')
			fputs("amp;", out);
	}
}

static void write_note(FILE *out, const char *prefix, const char *note)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(note);

	fputs(prefix, out);
	for (const char *line = clean; line && *line;) {
		size_t size = wf_text_wrap(line, NOTE_WIDTH);

		write_escaped(out, line, size);
		fputs("\\l", out);
		line += size;
	}
}

static void write_value(const struct drawing *drawing, uint64_t value)
{
	const struct wf_profile *profile = drawing->profile;

	if (strcmp(profile->unit, "ns") == 0 && !profile->decimals) {
		fputs(wf_duration_text(value).text, drawing->out);
		return;
	}
	fprintf(drawing->out, "%s ", wf_profile_value_text(profile, value, true).text);
	write_escaped(drawing->out, profile->unit, strlen(profile->unit));
}

static void write_values(const struct drawing *drawing, const uint64_t values[WF_COLUMNS],
			 bool with_percent)
{
	write_value(drawing, values[WF_VALUE]);
	if (with_percent)
		fprintf(drawing->out, " (%.2f%%)",
			wf_percent(values[WF_VALUE],
				   drawing->profile->nodes.items[0].total[WF_VALUE]));
	if (drawing->profile->compared) {
		fputs(", was ", drawing->out);
		write_value(drawing, values[WF_BASE]);
	}
}

static double share_of(const struct drawing *drawing, const uint64_t values[WF_COLUMNS])
{
	return wf_percent(larger(values), drawing->graph->total) / 100;
}

/* From grey to red as the share grows, as hue, saturation and brightness. */
static void write_colour(FILE *out, const char *attribute, double share, bool pale)
{
	fprintf(out, " %s=\"%.3f %.3f %.3f\"", attribute, 0.09 * (1 - share),
		sqrt(share) * (pale ? 0.22 : 1), pale ? 0.95 : 0.7);
}

static void write_legend(const struct drawing *drawing, const struct wf_output_options *options)
{
	const struct wf_profile *profile = drawing->profile;
	FILE *out = drawing->out;

	fputs("labelloc=t labeljust=l fontsize=13 label=\"", out);
	write_note(out, "", options->title ? options->title : profile->title);
	write_note(out, "", options->subtitle ? options->subtitle : "");
	write_values(drawing, profile->nodes.items[0].total, false);
	fprintf(out, " in all; %zu of %zu names are shown\\l", drawing->graph->kept_names,
		drawing->graph->names);
	wf_vec_for_each(remark, &profile->remarks)
		write_note(out, "", *remark);
	wf_vec_for_each(warning, &profile->warnings)
		write_note(out, "Warning: ", *warning);
	fputs("\"\n", out);
}

static void write_box(const struct drawing *drawing, uint32_t id, uint64_t largest_flat)
{
	const struct wf_name_sum *sum = &drawing->graph->sums[id - 1];
	size_t size = wf_text_prefix(sum->name, LONGEST_NAME);
	FILE *out = drawing->out;

	fprintf(out, "n%u [label=\"", id);
	write_escaped(out, sum->name, size);
	fputs(sum->name[size] ? "..\\n" : "\\n", out);
	write_values(drawing, sum->flat, true);
	fputs("\\nof ", out);
	write_values(drawing, sum->cumulative, true);
	fprintf(out, "\" fontsize=%.1f",
		SMALLEST_FONT +
			FONT_RANGE * sqrt(wf_percent(larger(sum->flat), largest_flat) / 100));
	write_colour(out, "color", share_of(drawing, sum->cumulative), false);
	write_colour(out, "fillcolor", share_of(drawing, sum->cumulative), true);
	fputs("]\n", out);
}

static void write_edge(const struct drawing *drawing, const struct edge *edge)
{
	struct wf_call call = { edge->key.from, edge->key.to };
	double share = share_of(drawing, edge->weight);
	FILE *out = drawing->out;

	fprintf(out, "n%u -> n%u [label=\" ", edge->key.from, edge->key.to);
	write_values(drawing, edge->weight, false);
	if (edge->woken)
		fputs("\\n (woken by)", out);
	if (wf_table_get(&drawing->profile->inlined_calls, &call))
		fputs("\\n (inline)", out);
	fprintf(out, "\" weight=%.0f penwidth=%.1f%s", 1 + HEAVIEST_EDGE * share,
		1 + (WIDEST_PEN - 1) * share, edge->indirect ? " style=dotted" : "");
	write_colour(out, "color", share, false);
	fputs("]\n", out);
}

struct wf_error *dot_write(const struct wf_profile *profile,
			   const struct wf_output_options *options, FILE *out)
{
	WF_SCOPED(graph_free) struct graph graph = { 0 };
	struct drawing drawing = { profile, &graph, out };
	size_t names = profile->names.blobs.count;
	uint64_t largest_flat = 0;

	WF_TRY(graph_build(&graph, profile, options));
	fputs("digraph wakeflame {\nfontname=\"sans-serif\"\n"
	      "node [shape=box style=filled fontname=\"sans-serif\"]\n"
	      "edge [fontsize=11 fontname=\"sans-serif\"]\n",
	      out);
	write_legend(&drawing, options);
	for (size_t i = 0; i < names; i++)
		largest_flat = WF_MAX(largest_flat, larger(graph.sums[i].flat));
	for (uint32_t id = 1; id <= names; id++)
		if (graph.kept[id - 1])
			write_box(&drawing, id, largest_flat);
	wf_vec_for_each(edge, &graph.edges)
		if (100 * share_of(&drawing, edge->weight) >= options->edge_percent)
			write_edge(&drawing, edge);
	fputs("}\n", out);
	return wf_memory_check();
}

const struct wf_output wf_output_dot = {
	.name = "dot",
	.summary = "a call graph in Graphviz's language",
	.extensions = ".dot .gv",
	.write = dot_write,
};
