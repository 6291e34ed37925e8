#include <json-c/json.h>

#include <wakeflame/json.h>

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
WF_EMBED_TEXT(html_lengths, "plugins/output/html/lengths.js");
WF_EMBED_TEXT(html_lanes, "plugins/output/html/lanes.js");
WF_EMBED_TEXT(html_painter, "plugins/output/html/painter.js");
WF_EMBED_TEXT(html_wait, "plugins/output/html/wait.js");
WF_EMBED_TEXT(html_timeline, "plugins/output/html/timeline.js");
WF_EMBED_TEXT(html_main, "plugins/output/html/main.js");

static struct json_object *list_graphs(const struct html_page *page)
{
	struct json_object *list = json_object_new_array();

	wf_vec_for_each(graph, &page->graphs) {
		const struct wf_notes *remarks = &graph->profile->remarks;
		struct json_object *row = json_object_new_array();

		wf_json_append(row, wf_json_text(graph->name));
		wf_json_append(row, wf_json_text(graph->profile->title));
		wf_json_append(row, wf_json_text(graph->summary));
		/* The header has those of a lone profile. */
		wf_json_append(row,
			       wf_json_texts(remarks->items, graph->series ? remarks->count : 0));
		wf_json_append(list, row);
	}
	return list;
}

static struct json_object *list_markers(const struct html_page *page)
{
	struct json_object *list = json_object_new_array();

	wf_vec_for_each(marker, &page->markers) {
		struct json_object *row = json_object_new_array();

		wf_json_append(row, json_object_new_uint64(marker->time - page->trace_start));
		wf_json_append(row, wf_json_text(marker->text));
		wf_json_append(list, row);
	}
	return list;
}

static struct json_object *list_gaps(const struct html_page *page)
{
	struct json_object *list = json_object_new_array();

	wf_vec_for_each(gap, &page->gaps) {
		struct json_object *row = json_object_new_array();

		wf_json_append(row, json_object_new_uint64(gap->start - page->trace_start));
		wf_json_append(row, json_object_new_uint64(gap->end - page->trace_start));
		wf_json_append(row, json_object_new_int(gap->cpu));
		wf_json_append(list, row);
	}
	return list;
}

static struct json_object *list_findings(const struct html_page *page)
{
	struct json_object *list = json_object_new_array();

	wf_vec_for_each(finding, &page->findings) {
		struct json_object *row = json_object_new_object();

		wf_json_set_text(row, "command", finding->command);
		wf_json_set(row, "isFromInstants",
			    json_object_new_boolean(finding->is_from_instants));
		wf_json_set(row, "keyNames",
			    wf_json_texts(finding->key_names.items, finding->key_names.count));
		wf_json_append(list, row);
	}
	return list;
}

static struct json_object *describe_time(const struct html_page *page)
{
	struct json_object *time = json_object_new_object();

	wf_json_set(time, "origin",
		    json_object_new_uint64(page->scale->origin - page->trace_start));
	wf_json_set(time, "width", json_object_new_uint64(page->scale->width));
	wf_json_set(time, "end", json_object_new_uint64(page->end - page->trace_start));
	return time;
}

/* An object that is written as this text, which is JSON already. */
static struct json_object *verbatim(const char *json)
{
	struct json_object *object = json_object_new_object();

	if (object)
		json_object_set_serializer(object, json_object_userdata_to_json_string,
					   (char *)json, NULL);
	return object;
}

static void write_index(const struct html_page *page, FILE *out)
{
	struct json_object *index = json_object_new_object();

	wf_json_set(index, "rootOnTop", json_object_new_boolean(page->root_on_top));
	wf_json_set(index, "graphs", list_graphs(page));
	wf_json_set(index, "markers", list_markers(page));
	wf_json_set(index, "gaps", list_gaps(page));
	wf_json_set(index, "findings", list_findings(page));
	if (page->resources_json)
		wf_json_set(index, "resources", verbatim(page->resources_json));
	if (page->scale)
		wf_json_set(index, "time", describe_time(page));
	if (page->threads_json)
		wf_json_set(index, "table", verbatim(page->threads_json));
	fputs("<script type=\"application/json\" id=\"index\">", out);
	wf_json_write(out, index, false);
	fputs("</script>\n", out);
}

struct wf_error *html_write_page(const struct html_page *page, FILE *out)
{
	const char *const scripts[] = { html_common, html_graph,   html_tree,  html_flame,
					html_strip,  html_tables,  html_waits, html_lengths,
					html_lanes,  html_painter, html_wait,  html_timeline,
					html_main };

	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	      "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	      "<link rel=\"icon\" href=\"data:,\">\n",
	      out);
	fputs("<title>", out);
	wf_write_xml(out, page->title);
	fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n", html_style);
	html_write_header(page, out);
	fputs(html_body, out);
	write_index(page, out);
	wf_vec_for_each(graph, &page->graphs)
		WF_TRY(html_write_graph(graph, out));
	if (page->lanes_json)
		WF_TRY(html_write_packed("lanes", page->lanes_json, out));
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
