/* It is plain HTML, so it also reads where scripts do not run, as in a ticket's preview. */
#include <inttypes.h>

#include "html.h"

#define WARNINGS_ON_SHOW 2

static void write_element(FILE *out, const char *opening, const char *text, const char *closing)
{
	fputs(opening, out);
	wf_write_xml(out, text);
	fputs(closing, out);
}

static void write_section(const struct html_section *section, FILE *out)
{
	WF_SCOPED(wf_drop_memory) char *lines = wf_strdup(section->lines);

	write_element(out, "<pre><b>", section->heading, "</b>\n");
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;)
		write_element(out, "", line, "\n");
	fputs("</pre>", out);
}

static void write_sections_at(const struct html_page *page, enum html_place place, FILE *out)
{
	wf_vec_for_each(section, &page->diagnosis) {
		if (section->place != place)
			continue;
		fputs("<div class=\"panel lead\">", out);
		write_section(section, out);
		fputs("</div>\n", out);
	}
}

static void open_link(const char *class, struct html_wait wait, FILE *out)
{
	fprintf(out,
		"<a class=\"%s\" href=\"#tab=timeline&amp;wait=%u-%" PRIu64 "-%" PRIu64
		"&amp;alone=1\">",
		class, wait.lane, wait.from, wait.to);
}

static void write_finding(const struct html_finding *finding, size_t place, FILE *out)
{
	fprintf(out,
		"<li><span class=\"amount\"><b>%s</b><meter value=\"%.3f\"></meter>%.*f%%</span>"
		"<a class=\"finding\" "
		"href=\"#tab=finding&amp;finding=%zu&amp;fold=1&amp;bare=1\"><span "
		"class=\"sketch\">",
		wf_duration_text(finding->ns).text, finding->share, finding->share < 0.01,
		100 * finding->share, place);
	wf_vec_for_each(step, &finding->steps) {
		fprintf(out, "%s<i class=\"%s\">", step == finding->steps.items ? "" : " \u2190 ",
			step->role);
		write_element(out, "", step->text, "</i>");
	}
	write_element(out, "</span><span class=\"sentence\">", finding->sentence, "</span></a>");
	if (finding->example.lane) {
		open_link("example", finding->example, out);
		fputs("One wait</a>", out);
	}
	fputs("</li>\n", out);
}

static void write_findings(const struct html_page *page, FILE *out)
{
	fputs("<section class=\"panel\"><h2>What held work up</h2><ol id=\"findings\">\n", out);
	for (size_t i = 0; i < page->findings.count; i++)
		write_finding(&page->findings.items[i], i + 1, out);
	fputs("</ol></section>\n", out);
	write_sections_at(page, HTML_AFTER_FINDINGS, out);
}

static void write_longest(const struct html_page *page, FILE *out)
{
	fputs("<details id=\"longest\" class=\"panel\"><summary>Longest waits</summary><ol>\n",
	      out);
	wf_vec_for_each(longest, &page->longest) {
		fputs("<li>", out);
		open_link("example", longest->wait, out);
		fprintf(out, "<b>%s</b> ",
			wf_duration_text(longest->wait.to - longest->wait.from).text);
		write_element(out, "", longest->sentence, "</a></li>\n");
	}
	fputs("</ol></details>\n", out);
}

static void write_diagnosis(const struct html_page *page, FILE *out)
{
	if (page->findings.count) {
		write_sections_at(page, HTML_BEFORE_FINDINGS, out);
		write_findings(page, out);
	}
	if (page->longest.count)
		write_longest(page, out);
	fprintf(out,
		"<details id=\"diagnosis\" class=\"panel\"%s><summary>The whole "
		"diagnosis</summary><div>",
		page->findings.count ? "" : " open");
	wf_vec_for_each(section, &page->diagnosis)
		write_section(section, out);
	fputs("</div></details>\n", out);
}

static void write_warnings(const struct wf_notes *warnings, FILE *out)
{
	size_t on_show =
		warnings->count > WARNINGS_ON_SHOW + 1 ? WARNINGS_ON_SHOW : warnings->count;

	for (size_t i = 0; i < warnings->count; i++) {
		if (i == on_show)
			fprintf(out,
				"<details class=\"warning\"><summary>%zu more warnings</summary>",
				warnings->count - i);
		write_element(out, "<p class=\"warning\">Warning: ", warnings->items[i], "</p>\n");
	}
	fputs(on_show < warnings->count ? "</details>\n" : "", out);
}

void html_write_header(const struct html_page *page, FILE *out)
{
	write_element(out, "<header><h1>", page->title, "</h1>\n");
	fputs("<button id=\"theme\" type=\"button\">Light or dark</button>\n<dl id=\"facts\">",
	      out);
	wf_vec_for_each(fact, &page->facts) {
		write_element(out, "<div><dt>", fact->key, "</dt>");
		write_element(out, "<dd>", fact->value, "</dd></div>");
	}
	fputs("</dl>\n", out);
	if (page->filters)
		write_element(out, "<p id=\"filters\">Only a part of the trace, by these filters: ",
			      page->filters, "</p>\n");
	if (page->subtitle)
		write_element(out, "<p class=\"remark\">", page->subtitle, "</p>\n");
	wf_vec_for_each(remark, page->remarks)
		write_element(out, "<p class=\"remark\">", *remark, "</p>\n");
	write_warnings(page->warnings, out);
	if (page->diagnosis.count)
		write_diagnosis(page, out);
	fputs("</header>\n", out);
}
