/* A histogram of how long threads stood on a run queue before they got a CPU. */
#include <wakeflame/plugin.h>

#define BUCKETS 40
#define BAR "########################################"

/* Bucket 0 is below a microsecond, and each after it reaches twice as far. */
struct histogram {
	uint64_t waits[BUCKETS];
};

static uint64_t upper_end(int bucket)
{
	return WF_US << bucket;
}

static void count_wait(struct wf_host *host, void *state, const struct wf_span *span)
{
	struct histogram *histogram = state;
	struct wf_slice slice;
	int bucket = 0;

	/* A wait that the trace cuts off would look shorter than it was. */
	if (span->kind != WF_RUNNABLE || !span->wait || !span->wait->complete ||
	    !wf_host_shows_span(host, span, &slice))
		return;
	slice.path = wf_path_wait(host, 0, span->wait);
	if (!wf_host_keeps_line(host, &slice))
		return;
	while (bucket < BUCKETS - 1 && span->end - span->start >= upper_end(bucket))
		bucket++;
	histogram->waits[bucket]++;
}

static void write_histogram(struct wf_host *host, void *state, FILE *out)
{
	const struct histogram *histogram = state;
	uint64_t most = 0;
	int first = BUCKETS, last = -1;

	for (int i = 0; i < BUCKETS; i++) {
		if (!histogram->waits[i])
			continue;
		most = WF_MAX(most, histogram->waits[i]);
		first = WF_MIN(first, i);
		last = i;
	}
	wf_host_write_notes(host, out);
	fprintf(out, "%10s %10s\n", "below", "waits");
	for (int i = first; i <= last; i++)
		fprintf(out, "%10s %10s %.*s\n", wf_duration_text(upper_end(i)).text,
			wf_count_text(histogram->waits[i]).text,
			(int)wf_scale(histogram->waits[i], strlen(BAR), most), BAR);
}

static const struct wf_view latency = {
	.name = "latency",
	.summary = "a histogram of waits for a CPU",
	.needs = WF_NEEDS_SWITCHES | WF_NEEDS_WAKINGS,
	.state_size = sizeof(struct histogram),
	.span = count_wait,
	.write_text = write_histogram,
};

WF_PLUGIN(.view = &latency);
