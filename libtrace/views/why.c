/* The diagnosis. A job's `data`, if it has any, is the struct wf_diagnosis to fill in. */
#include "libtrace/analysis/host.h"
#include "libtrace/diagnosis/causes.h"
#include "libtrace/diagnosis/groups.h"
#include "libtrace/diagnosis/taken.h"
#include "libtrace/diagnosis/writers.h"

struct why {
	struct wf_evidence evidence;
	struct wf_detours detours;
	struct wf_diagnosis own;
};

static void why_begin(struct wf_host *host, void *state)
{
	struct why *why = state;
	struct wf_diagnosis *diagnosis = wf_host_job(host)->data ?: &why->own;
	struct wf_store *store = wf_host_store(host, WF_STORE_HISTORIES | WF_STORE_HOLDERS |
							     WF_STORE_SAMPLES | WF_STORE_RESOURCES);

	diagnosis->trace = wf_host_trace(host);
	why->evidence = (struct wf_evidence){ host, store, diagnosis, .sites.store = store };
}

static void why_span(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct wf_evidence *evidence = &((struct why *)state)->evidence;
	struct wf_slice slice;

	if (wf_evidence_add_span(evidence, span, &slice) && span->steal)
		wf_take_stolen_span(evidence, span, slice);
}

static void why_handler(struct wf_host *host, void *state, const struct wf_handler *handler)
{
	wf_take_handler(&((struct why *)state)->evidence, handler);
}

static struct wf_error *why_end(struct wf_host *host, void *state)
{
	struct why *why = state;
	struct wf_evidence *evidence = &why->evidence;

	WF_TRY(wf_memory_check());
	wf_sites_survey(&evidence->sites);
	WF_TRY(wf_memory_check());
	wf_form_groups(evidence);
	WF_TRY(wf_memory_check());
	wf_evidence_finish(evidence);
	wf_find_what_was_taken(evidence);
	wf_find_critical_parts(evidence, &why->detours);
	return wf_find_causes(evidence, &why->detours);
}

static void why_write(struct wf_host *host, void *state, FILE *out)
{
	const struct wf_diagnosis *diagnosis = ((struct why *)state)->evidence.diagnosis;
	WF_SCOPED(wf_sections_free) struct wf_sections sections = { 0 };
	WF_SCOPED(wf_drop_memory) char *filters = wf_host_filters(host);

	if (!wf_times_sum(&diagnosis->times))
		wf_notes_add(wf_host_warnings(host),
			     "there is nothing to show: the filters leave no time");
	if (wf_host_options(host)->json) {
		wf_diagnosis_write_json(diagnosis, wf_host_warnings(host), filters, out);
		return;
	}
	wf_host_write_notes(host, out);
	wf_diagnosis_sections(diagnosis, &sections);
	wf_vec_for_each(section, &sections)
		fprintf(out, "\n%s\n%s", section->heading, section->lines);
}

static void why_destroy(void *state)
{
	struct why *why = state;

	wf_evidence_free(&why->evidence);
	wf_vec_free(&why->detours);
	wf_diagnosis_free(&why->own);
}

const struct wf_view wf_view_why = {
	.name = "why",
	.summary = "a diagnosis: where the time went, and what it waited for",
	.unit = WF_UNIT_NS,
	.grouping = WF_BY_POOL,
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.has_json = true,
	.has_own_groups = true,
	.shows_steal = true,
	.state_size = sizeof(struct why),
	.begin = why_begin,
	.span = why_span,
	.handler = why_handler,
	.end = why_end,
	.write_text = why_write,
	.destroy = why_destroy,
};
