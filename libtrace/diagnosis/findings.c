#include "findings.h"

void wf_diagnosis_free(struct wf_diagnosis *diagnosis)
{
	wf_vec_for_each(finding, &diagnosis->findings)
		wf_lengths_free(&finding->waits);
	wf_table_free(&diagnosis->critical_path);
	wf_table_free(&diagnosis->findings);
	wf_table_free(&diagnosis->causes);
	wf_pool_free(&diagnosis->name_lists);
	wf_vec_free(&diagnosis->groups);
}

uint32_t wf_diagnosis_cause(struct wf_diagnosis *diagnosis, const struct wf_cause *cause)
{
	struct wf_cause_row *row = wf_table_put(&diagnosis->causes, cause);

	return wf_table_id(&diagnosis->causes, row);
}

struct wf_names wf_cause_via(const struct wf_diagnosis *diagnosis, const struct wf_cause *cause)
{
	if (!cause->via)
		return (struct wf_names){ 0 };

	const struct wf_blob *list = &diagnosis->name_lists.blobs.items[cause->via - 1];

	return (struct wf_names){ list->data, list->size / sizeof(wf_name) };
}

static void close_wait(struct wf_finding *finding)
{
	if (finding->last_wait_ns)
		wf_lengths_add(&finding->waits, finding->last_wait_ns);
	finding->last_wait_ns = 0;
}

void wf_diagnosis_add(struct wf_diagnosis *diagnosis, struct wf_finding_key key,
		      const struct wf_contribution *part)
{
	struct wf_finding *finding =
		key.cause && part->ns ? wf_table_put(&diagnosis->findings, &key) : NULL;

	if (!finding)
		return;
	if (!finding->ns)
		finding->order = (uint32_t)diagnosis->findings.count;
	finding->site = !finding->ns || finding->site == part->site ? part->site : 0;
	finding->ns += part->ns;
	for (int place = 0; place < WF_LABEL_PLACES; place++)
		wf_majority_vote(&finding->votes[place], part->labels.at[place], part->ns);
	finding->estimated |= part->estimated;
	finding->outside_target |= part->outside_target;
	if (!diagnosis->keeps_waits || !part->wait)
		return;
	if (finding->last_wait != part->wait)
		close_wait(finding);
	finding->last_wait = part->wait;
	finding->last_wait_ns += part->ns;
}

void wf_diagnosis_rank(struct wf_diagnosis *diagnosis, struct wf_long_wait candidate)
{
	for (size_t i = 0; i < WF_LONGEST_WAITS && candidate.cause; i++) {
		struct wf_long_wait placed = diagnosis->longest[i];

		if (placed.length >= candidate.length)
			continue;
		diagnosis->longest[i] = candidate;
		candidate = placed;
	}
}

static int by_class_and_time(const void *left, const void *right)
{
	const struct wf_finding *a = left, *b = right;

	if (a->key.class != b->key.class)
		return WF_COMPARE(a->key.class, b->key.class);
	if (a->ns != b->ns)
		return WF_COMPARE(b->ns, a->ns);
	return a->key.group != b->key.group ? WF_COMPARE(a->key.group, b->key.group)
					    : WF_COMPARE(a->order, b->order);
}

static int by_time(const void *left, const void *right)
{
	const struct wf_path_part *a = left, *b = right;

	if (a->ns != b->ns)
		return WF_COMPARE(b->ns, a->ns);
	if (a->key.name != b->key.name)
		return WF_COMPARE(a->key.name, b->key.name);
	return a->key.detail != b->key.detail ? WF_COMPARE(a->key.detail, b->key.detail)
					      : WF_COMPARE(a->key.kind, b->key.kind);
}

void wf_diagnosis_finish(struct wf_diagnosis *diagnosis)
{
	diagnosis->is_finished = true;
	wf_vec_sort(&diagnosis->findings, by_class_and_time);
	wf_vec_sort(&diagnosis->critical_path, by_time);
	wf_vec_for_each(finding, &diagnosis->findings) {
		for (int place = 0; place < WF_LABEL_PLACES; place++)
			if (finding->votes[place].lead > finding->ns / 2)
				finding->labels.at[place] = (wf_name)finding->votes[place].leader;
		close_wait(finding);
		wf_lengths_finish(&finding->waits);
	}
}
