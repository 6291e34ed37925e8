#include "changes.h"
#include "wording.h"

/* Where next to nothing was held, a microsecond more would double it. */
#define LEAST_BASE_DIVISOR 20

/* Each trace numbers its names in its own way. */
static uint32_t key_of(struct wf_pool *keys, const struct wf_diagnosis *diagnosis,
		       const struct wf_finding *finding)
{
	const struct wf_cause *cause = wf_cause_at(diagnosis, finding->key.cause);
	const wf_name names[] = { finding->key.group, cause->group,  cause->call,
				  cause->function,    cause->holder, cause->stall };
	struct wf_sentence key = { "" };

	wf_append(&key, "%u %u", cause->kind, finding->is_rare && finding->key.is_tail);
	for (size_t i = 0; i < WF_COUNT(names); i++)
		wf_append(&key, "\n%s", wf_trace_text(diagnosis->trace, names[i]));
	return wf_pool_intern(keys, key.text, strlen(key.text));
}

static uint64_t add_findings(struct wf_changes *changes, struct wf_pool *keys,
			     const struct wf_diagnosis *diagnosis, bool is_base)
{
	uint64_t sum = 0;

	wf_vec_for_each(finding, &diagnosis->findings) {
		uint32_t key = finding->key.class == WF_FINDING_HELD
				       ? key_of(keys, diagnosis, finding)
				       : 0;
		struct wf_change *change = key ? wf_table_put(&changes->list, &key) : NULL;

		if (!change)
			continue;
		*(is_base ? &change->base_ns : &change->ns) += finding->ns;
		sum += finding->ns;
		if (!change->finding) {
			change->diagnosis = diagnosis;
			change->finding = finding;
		}
	}
	return sum;
}

static int by_size(const void *left, const void *right)
{
	const struct wf_change *a = left, *b = right;
	uint64_t of_a = wf_change_size(a), of_b = wf_change_size(b);

	return of_a != of_b ? WF_COMPARE(of_b, of_a) : WF_COMPARE(a->key, b->key);
}

struct wf_changes wf_find_changes(const struct wf_diagnosis *diagnosis)
{
	struct wf_changes changes = { .least_base_ns =
					      diagnosis->base->window_ns / LEAST_BASE_DIVISOR + 1 };
	struct wf_pool keys = { 0 };

	changes.held_ns = add_findings(&changes, &keys, diagnosis, false);
	changes.base_held_ns = add_findings(&changes, &keys, diagnosis->base, true);
	wf_vec_sort(&changes.list, by_size);
	wf_pool_free(&keys);
	return changes;
}

void wf_changes_free(struct wf_changes *changes)
{
	wf_table_free(&changes->list);
}

double wf_growth_percent(const struct wf_changes *changes)
{
	return 100 * ((double)changes->held_ns - (double)changes->base_held_ns) /
	       (double)WF_MAX(changes->base_held_ns, changes->least_base_ns);
}
