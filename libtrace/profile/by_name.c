#include <wakeflame/profile.h>

struct wf_name_sum *wf_profile_sum_by_name(const struct wf_profile *profile)
{
	struct wf_name_sum *sums = wf_alloc(profile->names.blobs.count, sizeof(*sums));

	for (uint32_t i = 1; sums && i < profile->nodes.count; i++) {
		const struct wf_node *node = &profile->nodes.items[i];
		const struct wf_frame *frame = wf_profile_frame_at(profile, node->frame);
		struct wf_name_sum *sum = &sums[frame->name - 1];
		bool outermost = i >= sum->counted_until;

		if (frame->kind == WF_FRAME_HOP && !node->self[WF_VALUE] && !node->self[WF_BASE])
			continue;
		sum->name = wf_profile_name(profile, node->frame);
		for (int column = 0; column < WF_COLUMNS; column++) {
			sum->flat[column] += node->self[column];
			sum->cumulative[column] += outermost ? node->total[column] : 0;
		}
		if (outermost)
			sum->counted_until = node->end;
	}
	return sums;
}
