#include <time.h>

#include <wakeflame/text.h>

#include "pair.h"
#include "search.h"
#include "xentrace.h"

/* A recording's date has whole seconds, and is taken a little before its start. */
#define DATE_SLACK 1
#define WHOLE_PERCENT 99
#define DOMAINS_NAMED 8

static struct wf_error *find_domain(struct wf_host_machine *host, const char *wanted, int32_t *id)
{
	char known[512] = "";

	wf_vec_for_each(domain, &host->domains) {
		const char *name = wf_domain_name(host, domain->key);
		size_t used = strlen(known);
		char number[16];

		snprintf(number, sizeof(number), "%d", domain->key);
		if (strcmp(name, wanted) == 0 || strcmp(number, wanted) == 0) {
			*id = domain->key;
			return NULL;
		}
		if (domain < host->domains.items + DOMAINS_NAMED)
			snprintf(known + used, sizeof(known) - used, "%s%.48s", used ? ", " : "",
				 name);
	}
	return wf_fail(WF_ERR_NO_DATA, "--guest: the host has no domain '%s'; it has %s%s", wanted,
		       known, host->domains.count > DOMAINS_NAMED ? " and others" : "");
}

/* In seconds; 0 if it has none. */
static int64_t date_of(const struct wf_trace *trace)
{
	const char *text = wf_trace_fact(trace, "recorded");
	struct tm calendar = { 0 };

	return text && strptime(text, "%Y-%m-%dT%H:%M:%S", &calendar) ? timegm(&calendar) : 0;
}

/* The dates are no evidence, since a guest's is often wrong. They only suggest the cause. */
static struct wf_error *explain_mismatch(const struct wf_host_machine *host,
					 const struct wf_guest *guest, const struct wf_clues *clues)
{
	int64_t lead = date_of(&guest->trace) - date_of(&host->trace);
	int64_t host_length = (int64_t)((host->summary.end - host->summary.start) / WF_SECOND),
		guest_length = (int64_t)((guest->end - guest->start) / WF_SECOND);
	uint64_t unsteady = wf_unsteady_time(host, host->summary.start, host->summary.end);

	if (date_of(&guest->trace) && date_of(&host->trace) &&
	    (lead > host_length + DATE_SLACK || -lead > guest_length + DATE_SLACK))
		return wf_fail(
			WF_ERR_NO_DATA,
			"the recordings do not overlap: nothing in them matches, and by their "
			"dates the guest's began %s %s the host's",
			wf_duration_text((uint64_t)llabs(lead) * WF_SECOND).text,
			lead > 0 ? "after" : "before");
	if (wf_host_machine_is_dom0(host) && !host->has_xentrace &&
	    (!clues->list.count || !clues->visits.count))
		return wf_fail(
			WF_ERR_NO_DATA,
			"the recordings have no disk requests in common, and dom0's does not show "
			"when a guest ran; give --xentrace, from '" WF_XENTRACE_COMMAND "'");
	if (unsteady)
		return wf_fail(
			WF_ERR_NO_DATA,
			"the recordings do not match: they are of different times or machines, or "
			"too little is left beside the %s in which Xen's clock was unsteady",
			wf_duration_text(unsteady).text);
	return wf_fail(
		WF_ERR_NO_DATA,
		"the recordings do not match: no domain of the host ran or used its disks when "
		"the guest did; they are of different times or machines, or overlap too briefly");
}

static struct wf_error *check_rival(struct wf_host_machine *host, const struct wf_alignments *found)
{
	if (found->rival == found->best.domain)
		return wf_fail(
			WF_ERR_NO_DATA,
			"the clocks cannot be aligned: the guest's load is so regular that the "
			"recordings match in several ways; start and stop the guest's recorder "
			"while the host's runs");
	if (found->rival)
		return wf_fail(
			WF_ERR_NO_DATA,
			"the guest matches both of the domains '%s' and '%s'; name it with --guest",
			wf_domain_name(host, found->best.domain),
			wf_domain_name(host, found->rival));
	return NULL;
}

static int by_value(const void *left, const void *right)
{
	return WF_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void measure_bounds(struct wf_pair *pair)
{
	WF_VEC(uint64_t) bounds = { 0 };

	wf_vec_for_each(knot, &pair->alignment.knots)
		wf_vec_push(&bounds, (uint64_t)(knot->offsets.high - knot->offsets.low + 1) / 2);
	wf_vec_sort(&bounds, by_value);
	if (bounds.count) {
		pair->bound = bounds.items[bounds.count - 1];
		pair->usual_bound = bounds.items[bounds.count / 2];
	}
	wf_vec_free(&bounds);
}

static void warn_of_limits(struct wf_pair *pair, const struct wf_guest *guest)
{
	const struct wf_host_machine *host = pair->neighbours.host;
	int64_t start = (int64_t)guest->start, end = (int64_t)guest->end;
	int64_t from =
		WF_MAX(start, (int64_t)host->summary.start - wf_offset_at(&pair->alignment, start));
	int64_t to = WF_MIN(end, (int64_t)host->summary.end - wf_offset_at(&pair->alignment, end));
	double percent = wf_percent(pair->overlap = (uint64_t)WF_MAX(to - from, 0),
				    guest->end - guest->start);
	uint64_t there = (uint64_t)(from + wf_offset_at(&pair->alignment, from));
	uint64_t unsteady = wf_unsteady_time(host, there, there + pair->overlap);

	if (percent < WHOLE_PERCENT)
		wf_notes_add(
			&pair->warnings,
			"the host's recording covers only %.0f%% of the guest's, from %s to %s; "
			"elsewhere chains end in the guest",
			percent, wf_duration_text((uint64_t)(from - start)).text,
			wf_duration_text((uint64_t)WF_MAX(to - start, 0)).text);
	if (unsteady)
		wf_notes_add(&pair->warnings,
			     "Xen's clock was unsteady for %s, in which the clocks may be some "
			     "milliseconds further apart than their bound",
			     wf_duration_text(unsteady).text);
	if (!host->vcpus.table.count)
		wf_notes_add(&pair->warnings, "steal is not followed into the host: %s",
			     wf_host_machine_is_dom0(host)
				     ? "under Xen that needs --xentrace"
				     : "its recording has no kvm_entry events");
	if (wf_trace_number(&guest->trace, "target_only"))
		wf_notes_add(&pair->warnings,
			     "the guest was recorded with --only, so its disk waits "
			     "are not followed into the host");
	wf_notes_add_all(&pair->warnings, &host->trace.warnings, "the host");
}

struct wf_error *wf_pair_join(struct wf_pair *pair, struct wf_guest *guest, const char *name)
{
	struct wf_host_machine *host = pair->neighbours.host;
	WF_SCOPED(wf_clues_free) struct wf_clues clues = { .host = host };
	struct wf_alignments found = { 0 };
	int32_t domain = 0;

	if (!host->domains.count)
		return wf_fail(
			WF_ERR_NO_DATA,
			"the recordings do not match: that of --host shows no guests, so it is "
			"not of dom0 or a KVM host, or was made without the 'host' recorder");
	if (name)
		WF_TRY(find_domain(host, name, &domain));
	wf_request_log_finish(&guest->requests);
	/* Under --only, few of the requests have their end. */
	if (wf_trace_number(&guest->trace, "target_only"))
		guest->requests.list.count = 0;
	wf_clues_gather(&clues, guest);
	wf_search_alignments(&clues, domain, &found);
	pair->alignment = found.best;
	WF_TRY(wf_memory_check());
	if (!found.best.knots.count)
		return explain_mismatch(host, guest, &clues);
	WF_TRY(check_rival(host, &found));
	measure_bounds(pair);
	wf_pair_join_backends(pair, &clues, guest);
	warn_of_limits(pair, guest);
	return wf_memory_check();
}

void wf_pair_describe(struct wf_pair *pair, struct wf_trace *trace)
{
	WF_SCOPED(wf_drop_memory)
	char *text = wf_format("as domain %s, with the clocks aligned to within %s, and mostly %s",
			       wf_domain_name(pair->neighbours.host, pair->alignment.domain),
			       wf_duration_text(pair->bound).text,
			       wf_duration_text(pair->usual_bound).text);

	if (text)
		wf_trace_set_fact(trace, "joined", text);
	wf_notes_add_all(&trace->warnings, &pair->warnings, NULL);
}

void wf_pair_free(struct wf_pair *pair)
{
	wf_vec_for_each(backend, &pair->backends) {
		wf_vec_free(&backend->disks);
		wf_table_free(&backend->threads);
		wf_track_free(&backend->whereabouts);
	}
	wf_table_free(&pair->backends);
	wf_table_free(&pair->situations);
	wf_vec_free(&pair->shares);
	wf_vec_free(&pair->neighbours.of_users);
	wf_alignment_free(&pair->alignment);
	wf_notes_free(&pair->warnings);
}
