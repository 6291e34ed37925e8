#include <inttypes.h>

#include "html.h"

WF_EMBED_TEXT(html_style, "plugins/output/html/viewer.css");
WF_EMBED_TEXT(html_body, "plugins/output/html/viewer.html");
WF_EMBED_TEXT(html_common, "plugins/output/html/common.js");
WF_EMBED_TEXT(html_graph, "plugins/output/html/graph.js");
WF_EMBED_TEXT(html_tree, "plugins/output/html/tree.js");
WF_EMBED_TEXT(html_flame, "plugins/output/html/flame.js");
WF_EMBED_TEXT(html_strip, "plugins/output/html/strip.js");
WF_EMBED_TEXT(html_tables, "plugins/output/html/tables.js");
WF_EMBED_TEXT(html_waits, "plugins/output/html/waits.js");
WF_EMBED_TEXT(html_main, "plugins/output/html/main.js");

static void write_element(FILE *out, const char *opening, const char *text, const char *closing)
{
	fputs(opening, out);
	wf_write_xml(out, text);
	fputs(closing, out);
}

static void write_diagnosis(const struct html_page *page, FILE *out)
{
	fputs("<details id=\"diagnosis\" open><summary>Diagnosis</summary><div><div>", out);
	wf_vec_for_each(section, &page->diagnosis) {
		WF_SCOPED(wf_drop_memory) char *lines = wf_strdup(section->lines);

		write_element(out, "<pre><b>", section->heading, "</b>\n");
		for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
			write_element(out, "", line, "\n");
		fputs("</pre>", out);
	}
	fputs("</div></div></details>\n", out);
}

/* It is plain HTML, so it also reads where scripts do not run, as in a ticket's preview. */
static void write_header(const struct html_page *page, FILE *out)
{
	write_element(out, "<header><h1>", page->title, "</h1>\n");
	fputs("<button id=\"theme\" type=\"button\">Light or dark</button>\n<dl id=\"facts\">",
	      out);
	wf_vec_for_each(fact, &page->facts) {
		write_element(out, "<div><dt>", fact->key, "</dt>");
		write_element(out, "<dd>", fact->value, "</dd></div>");
	}
	fputs("</dl>\n", out);
	if (page->subtitle)
		write_element(out, "<p class=\"remark\">", page->subtitle, "</p>\n");
	wf_vec_for_each(remark, page->remarks)
		write_element(out, "<p class=\"remark\">", *remark, "</p>\n");
	wf_vec_for_each(warning, page->warnings)
		write_element(out, "<p class=\"warning\">Warning: ", *warning, "</p>\n");
	if (page->diagnosis.count)
		write_diagnosis(page, out);
	fputs("</header>\n", out);
}

static void write_index(const struct html_page *page, FILE *out)
{
	fprintf(out,
		"<script type=\"application/json\" id=\"index\">{\"rootOnTop\":%s,\"graphs\":[",
		page->root_on_top ? "true" : "false");
	wf_vec_for_each(graph, &page->graphs) {
		const char *texts[] = { graph->name, graph->profile->title, graph->summary };

		fputs(graph == page->graphs.items ? "[" : ",[", out);
		for (size_t i = 0; i < WF_COUNT(texts); i++) {
			wf_write_json(out, texts[i]);
			fputc(',', out);
		}
		wf_notes_write_json(
			graph->series ? &graph->profile->remarks : &(struct wf_notes){ 0 }, out);
		fputc(']', out);
	}
	fputs("],\"markers\":[", out);
	wf_vec_for_each(marker, &page->markers) {
		fprintf(out, "%s[%" PRIu64 ",", marker == page->markers.items ? "" : ",",
			marker->time - page->trace_start);
		wf_write_json(out, marker->text);
		fputc(']', out);
	}
	fputc(']', out);
	if (page->scale)
		fprintf(out,
			",\"time\":{\"origin\":%" PRIu64 ",\"width\":%" PRIu64 ",\"end\":%" PRIu64
			"}",
			page->scale->origin - page->trace_start, page->scale->width,
			page->end - page->trace_start);
	if (page->threads_json)
		fprintf(out, ",\"table\":%s", page->threads_json);
	fputs("}</script>\n", out);
}

struct wf_error *html_write_page(const struct html_page *page, FILE *out)
{
	const char *const scripts[] = { html_common, html_graph,  html_tree,  html_flame,
					html_strip,  html_tables, html_waits, html_main };

	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	write_element(out, "<title>", page->title, "</title>\n");
	fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", html_style);
	write_header(page, out);
	fputs(html_body, out);
	write_index(page, out);
	wf_vec_for_each(graph, &page->graphs)
		WF_TRY(html_write_graph(graph, out));
	for (size_t i = 0; i < WF_COUNT(scripts); i++)
		fprintf(out, "<script>\n%s</script>\n", scripts[i]);
	fputs("</body>\n</html>\n", out);
	return wf_memory_check();
}

static struct wf_error *write_html(const struct wf_profile *profile,
				   const struct wf_output_options *options, FILE *out)
{
	struct html_graph graph = { "graph", "", profile, NULL };
	struct html_page page = { .title = options->title ? options->title : profile->title,
				  .subtitle = options->subtitle,
				  .root_on_top = options->inverted,
				  .remarks = &profile->remarks,
				  .warnings = &profile->warnings,
				  .graphs = { &graph, 1, 1 } };

	return html_write_page(&page, out);
}

const struct wf_output wf_output_html = {
	.name = "html",
	.summary = "the report's viewer, for one profile",
	.extensions = ".html .htm",
	.write = write_html,
};
