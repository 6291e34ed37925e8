/* Gives the page the diagnosis. */
#include "libtrace/diagnosis/advice.h"
#include "libtrace/diagnosis/wording.h"
#include "libtrace/diagnosis/writers.h"
#include "report.h"

#define LONGEST_ROWS 8

static const char *keep(struct wf_pool *texts, const char *text)
{
	return wf_pool_text(texts, text ? wf_pool_intern(texts, text, strlen(text)) : 0);
}

static void list_key_names(struct wf_notes *names, const struct wf_trace *trace,
			   const struct wf_story *story)
{
	const struct wf_route *route = &story->route;
	const wf_name all[] = { route->own.function ?: route->own.helper,
				route->hold.function ?: route->hold.helper,
				route->end.function,
				route->end.helper,
				story->code.innermost,
				story->code.caller };

	for (size_t i = 0; i < WF_COUNT(all); i++)
		if (all[i])
			wf_notes_add(names, "%s", wf_trace_text(trace, all[i]));
	if (route->end.call)
		wf_notes_add(names, "sys_%s", wf_trace_text(trace, route->end.call));
}

static void show_finding(struct html_page *page, const struct wf_diagnosis *diagnosis,
			 const struct wf_finding *finding, struct wf_pool *texts)
{
	struct html_finding *shown = wf_vec_slot(&page->findings, page->findings.count);
	struct wf_sketch sketch = wf_sketch_finding(diagnosis, finding);
	WF_SCOPED(wf_drop_memory) char *command = wf_command_text(diagnosis, finding);
	const struct wf_excerpt *example = &finding->example;

	if (!shown)
		return;
	shown->sentence = keep(texts, wf_finding_text(diagnosis, finding).text);
	shown->command = keep(texts, command);
	shown->ns = finding->ns;
	shown->share = wf_finding_share(diagnosis, finding);
	shown->is_from_instants = finding->story.route.own.call;
	shown->example = (struct html_wait){ example->thread, example->from - page->trace_start,
					     example->to - page->trace_start };
	for (size_t i = 0; i < sketch.count; i++)
		wf_vec_push(&shown->steps, (struct html_step){ keep(texts, sketch.steps[i].text),
							       sketch.steps[i].role });
	list_key_names(&shown->key_names, diagnosis->trace, &finding->story);
}

static void show_long_wait(struct html_page *page, const struct wf_diagnosis *diagnosis,
			   const struct wf_long_wait *wait, struct wf_pool *texts)
{
	struct wf_sentence sentence = { "" };

	wf_append(&sentence, "%s waited %s", wf_trace_text(diagnosis->trace, wait->name),
		  wf_story_text(diagnosis, wait->group, &wait->story).text);
	wf_vec_push(&page->longest, (struct html_long_wait){ keep(texts, sentence.text),
							     { wait->thread, wait->start,
							       wait->start + wait->length } });
}

void report_show_diagnosis(struct html_page *page, const struct wf_diagnosis *diagnosis,
			   struct wf_pool *texts)
{
	WF_SCOPED(wf_sections_free) struct wf_sections sections = { 0 };
	struct wf_leading leading = wf_leading_findings(diagnosis);

	wf_diagnosis_sections(diagnosis, &sections);
	wf_vec_for_each(section, &sections)
		wf_vec_push(&page->diagnosis,
			    (struct html_section){ section->heading, keep(texts, section->lines),
						   section->is_changes ? HTML_BEFORE_FINDINGS
						   : section->is_critical_path
							   ? HTML_AFTER_FINDINGS
							   : HTML_AMONG_OTHERS });
	for (size_t i = 0; i < leading.count; i++)
		show_finding(page, diagnosis, leading.items[i], texts);
	for (size_t i = 0; i < WF_MIN(wf_count_longest(diagnosis), LONGEST_ROWS); i++)
		show_long_wait(page, diagnosis, &diagnosis->longest[i], texts);
}

void report_free_diagnosis(struct html_page *page)
{
	wf_vec_for_each(finding, &page->findings) {
		wf_vec_free(&finding->steps);
		wf_notes_free(&finding->key_names);
	}
	wf_vec_free(&page->findings);
	wf_vec_free(&page->longest);
	wf_vec_free(&page->diagnosis);
}
