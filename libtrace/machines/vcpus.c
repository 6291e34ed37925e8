#include "vcpus.h"
#include "guest.h"

/* A burst of the guest's may span a shorter break than this, even if its clock is slow. */
#define SHORTEST_BREAK (WF_SHORTEST_BREAK + WF_SHORTEST_BREAK / 5)

void wf_vcpu_add_stay(struct wf_vcpu *vcpu, uint64_t start, uint64_t end)
{
	struct wf_stay *stays = vcpu->stays.items;
	size_t count = vcpu->stays.count;

	if (count && start < stays[count - 1].end + SHORTEST_BREAK)
		stays[count - 1].end = WF_MAX(stays[count - 1].end, end);
	else
		wf_vec_push(&vcpu->stays, (struct wf_stay){ start, end });
}

void wf_vcpus_free(struct wf_vcpus *vcpus)
{
	wf_vec_for_each(vcpu, &vcpus->table) {
		wf_vec_free(&vcpu->stays);
		wf_vec_free(&vcpu->delays);
	}
	wf_table_free(&vcpus->table);
}
