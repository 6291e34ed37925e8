/* Shares what a vCPU lost among those who had its physical CPU. */
#include "pair.h"

static void add_share(void *context, uint64_t start, uint64_t end, wf_name holder)
{
	struct wf_pair *pair = context;

	wf_vec_for_each(share, &pair->shares) {
		if (share->holder == holder) {
			share->ns += end - start;
			return;
		}
	}
	wf_vec_push(&pair->shares, (struct wf_share){ holder, end - start });
}

/* Returns their sum. */
static uint64_t find_shares(struct wf_pair *pair, const struct wf_vcpu *vcpu, int64_t from,
			    int64_t to)
{
	uint64_t sum = 0;

	pair->shares.count = 0;
	wf_blame_delays(&pair->neighbours, &vcpu->delays, (uint64_t)WF_MAX(from, 0),
			(uint64_t)WF_MAX(to, 0), wf_blame_vcpu_delay,
			&(struct wf_holder_sink){ add_share, pair });
	wf_vec_for_each(share, &pair->shares)
		sum += share->ns;
	return sum;
}

void wf_pair_divide_stolen(void *context, int32_t cpu, struct wf_stolen stolen,
			   struct wf_stolen_list *parts)
{
	struct wf_pair *pair = context;
	struct wf_vcpus *vcpus = &pair->neighbours.host->vcpus;
	const struct wf_vcpu *vcpu =
		wf_table_get(&vcpus->table, (&(struct wf_vcpu_key){ pair->alignment.domain, cpu }));
	struct wf_offsets offsets = wf_offsets_at(&pair->alignment, (int64_t)stolen.end);
	int64_t from = (int64_t)stolen.start + offsets.low, to = (int64_t)stolen.end + offsets.high;
	uint64_t length = stolen.end - stolen.start, start = stolen.start, passed = 0;

	parts->count = 0;
	if (!vcpu || to < (int64_t)vcpus->start || from > (int64_t)vcpus->end) {
		wf_vec_push(parts, stolen);
		return;
	}

	uint64_t sum = find_shares(pair, vcpu, from, to);

	/* What delayed no tick was taken at any time since the last one. */
	if (sum < length / 2)
		sum = find_shares(
			pair, vcpu,
			from - (int64_t)(wf_trace_number(pair->trace, "tick_ns") ?: WF_USUAL_TICK),
			to);
	/* So a moment's delay cannot take the blame for much more. */
	if (sum < length / 2) {
		add_share(pair, sum, length, wf_user_label(&pair->neighbours, 0));
		sum = length;
	}
	wf_vec_for_each(share, &pair->shares) {
		stolen.end = start + wf_scale(length, passed += share->ns, sum);
		stolen.in_host.holder = wf_pair_name(pair, share->holder);
		if (stolen.end > stolen.start)
			wf_vec_push(parts, stolen);
		stolen.start = stolen.end;
	}
}
