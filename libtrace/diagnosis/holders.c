#include "holders.h"

/* In a long run queue, every thread waits for all the others. That has a limit. */
#define HOLDERS_FOR_A_WAIT 16
#define HOLDERS_AT_LEAST 2000000
#define HOLDERS_FOR_A_SPAN 2

static void add_holding(const struct wf_evidence *evidence, struct wf_holdings *holdings,
			struct wf_tenure tenure, uint64_t ns)
{
	struct wf_holding part = { wf_host_pool(evidence->host, tenure.name), tenure.idle, ns };
	struct wf_holding *parts = holdings->parts.items;
	size_t count = holdings->parts.count;

	if (count && parts[count - 1].group == part.group && parts[count - 1].idle == part.idle)
		parts[count - 1].ns += ns;
	else
		wf_vec_push(&holdings->parts, part);
}

void wf_find_holdings(const struct wf_evidence *evidence, int32_t cpu, uint64_t from, uint64_t to,
		      struct wf_holdings *holdings)
{
	struct wf_store *store = evidence->store;
	struct wf_tenure tenure = wf_store_holder(store, cpu, from, to);
	uint32_t count = tenure.end < to ? wf_store_count_holders(store, cpu, from, to) : 1;

	holdings->parts.count = 0;
	holdings->spent += count - WF_MIN(count, HOLDERS_FOR_A_WAIT);
	holdings->estimated =
		count > HOLDERS_FOR_A_WAIT &&
		holdings->spent > HOLDERS_AT_LEAST + HOLDERS_FOR_A_SPAN * store->spans;
	if (holdings->estimated) {
		/*
		 * Nothing is saved by sharing instants here, so each wait shifts them its own way.
		 */
		uint64_t shift = to < INT64_MAX ? wf_hash(&from, sizeof(from)) : 0;

		wf_instants_cover(&holdings->instants,
				  wf_instants_spacing(to - from, HOLDERS_FOR_A_WAIT / 2),
				  from + shift, to + shift);
		wf_vec_for_each(instant, &holdings->instants)
			add_holding(evidence, holdings,
				    wf_store_holder(store, cpu, instant->time - shift, to),
				    instant->ns);
		return;
	}
	for (;; tenure = wf_store_holder(store, cpu, tenure.end, to)) {
		add_holding(evidence, holdings, tenure, tenure.end - tenure.start);
		if (tenure.end == to)
			return;
	}
}

void wf_holdings_free(struct wf_holdings *holdings)
{
	wf_vec_free(&holdings->parts);
	wf_vec_free(&holdings->instants);
}
