#include "findings.h"

#define NOTABLE_SHARE 0.05
#define NOTABLE_PART_OF_WINDOW 0.01
#define SHORTEST_STALL (20 * WF_MS)
#define SHORTEST_LONE_STALL (100 * WF_MS)
#define LARGEST_RARE_SHARE 0.3
#define WAITS_FOR_A_RARE_ONE 10
#define ECHO_DIVISOR 10

void wf_diagnosis_free(struct wf_diagnosis *diagnosis)
{
	wf_vec_for_each(finding, &diagnosis->findings)
		wf_lengths_free(&finding->waits);
	wf_table_free(&diagnosis->critical_path);
	wf_table_free(&diagnosis->findings);
	wf_table_free(&diagnosis->causes);
	wf_pool_free(&diagnosis->name_lists);
	wf_vec_free(&diagnosis->groups);
	wf_vec_free(&diagnosis->interrupted);
}

uint32_t wf_diagnosis_cause(struct wf_diagnosis *diagnosis, const struct wf_cause *cause)
{
	struct wf_cause_row *row = wf_table_put(&diagnosis->causes, cause);

	return wf_table_id(&diagnosis->causes, row);
}

struct wf_names wf_names_of(const struct wf_diagnosis *diagnosis, uint32_t id)
{
	if (!id)
		return (struct wf_names){ 0 };

	const struct wf_blob *list = &diagnosis->name_lists.blobs.items[id - 1];

	return (struct wf_names){ list->data, list->size / sizeof(wf_name) };
}

bool wf_names_include(struct wf_names names, wf_name name)
{
	for (size_t i = 0; i < names.count; i++)
		if (wf_names_at(names, i) == name)
			return true;
	return false;
}

static void close_wait(struct wf_finding *finding)
{
	if (finding->last_wait_ns)
		wf_lengths_add(&finding->waits, finding->last_wait_ns);
	finding->last_wait_ns = 0;
}

struct wf_finding *wf_diagnosis_add(struct wf_diagnosis *diagnosis, struct wf_finding_key key,
				    uint64_t ns, uint64_t wait)
{
	struct wf_finding *finding =
		key.cause && ns ? wf_table_put(&diagnosis->findings, &key) : NULL;

	if (!finding)
		return NULL;
	finding->id = wf_table_id(&diagnosis->findings, finding);
	finding->story.cause = key.cause;
	finding->ns += ns;
	if (finding->last_wait != wait)
		close_wait(finding);
	finding->last_wait = wait;
	finding->last_wait_ns += wait ? ns : 0;
	return finding;
}

/* A few threads of a large pool can be held all the time, and still have a small share. */
bool wf_finding_matters(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding)
{
	double of_window = (double)finding->ns / (double)diagnosis->window_ns;

	bool is_cut = wf_cause_at(diagnosis, finding->key.cause)->lacks_waker ||
		      finding->doubts[WF_DOUBT_BEFORE_TRACE] == finding->ns;

	/* The trace's ends cut some waits, and their cause is most likely that of the others. */
	if (is_cut && !finding->never_ends &&
	    wf_finding_share(diagnosis, finding) < LARGEST_RARE_SHARE)
		return false;
	return finding->key.class == WF_FINDING_HELD &&
	       (finding->is_rare || of_window >= 2 * NOTABLE_SHARE ||
		(of_window >= NOTABLE_PART_OF_WINDOW &&
		 wf_finding_share(diagnosis, finding) >= NOTABLE_SHARE));
}

/* Bystanders of a larger finding are now and then caught by its cause too. */
static bool is_echo(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding)
{
	for (const struct wf_finding *larger = diagnosis->findings.items;
	     finding->is_rare && larger < finding; larger++)
		if (larger->key.cause == finding->key.cause &&
		    larger->ns / ECHO_DIVISOR > finding->ns &&
		    (larger->key.group != finding->key.group))
			return true;
	return false;
}

/* A rare stall gets a row however many larger findings there are. */
struct wf_leading wf_leading_findings(const struct wf_diagnosis *diagnosis)
{
	struct wf_leading leading = { 0 };

	wf_vec_for_each(finding, &diagnosis->findings)
		if (leading.count < WF_COUNT(leading.items) &&
		    wf_finding_matters(diagnosis, finding) && !is_echo(diagnosis, finding) &&
		    (leading.count < WF_HELD_ROWS || finding->is_rare))
			leading.items[leading.count++] = finding;
	return leading;
}

size_t wf_count_longest(const struct wf_diagnosis *diagnosis)
{
	size_t count = 0;

	while (count < WF_LONGEST_WAITS &&
	       diagnosis->longest[count].length > diagnosis->longest[0].length / 100)
		count++;
	return wf_leading_findings(diagnosis).count ? count : 0;
}

static bool is_rare(const struct wf_diagnosis *diagnosis, const struct wf_finding *finding)
{
	uint64_t count = finding->waits.count;

	if (!count || wf_cause_at(diagnosis, finding->key.cause)->lacks_waker ||
	    wf_finding_share(diagnosis, finding) > LARGEST_RARE_SHARE ||
	    finding->doubts[WF_DOUBT_BEFORE_TRACE] > finding->ns / 2)
		return false;

	uint64_t median = wf_lengths_percentile(&finding->waits, 50);

	return median >= (count > 1 ? SHORTEST_STALL : SHORTEST_LONE_STALL) &&
	       (finding->key.is_tail ||
		count * WAITS_FOR_A_RARE_ONE <= diagnosis->groups.items[finding->key.group].waits);
}

static int by_class_and_time(const void *left, const void *right)
{
	const struct wf_finding *a = left, *b = right;

	if (a->key.class != b->key.class)
		return WF_COMPARE(a->key.class, b->key.class);
	if (a->ns != b->ns)
		return WF_COMPARE(b->ns, a->ns);
	return a->key.group != b->key.group ? WF_COMPARE(a->key.group, b->key.group)
					    : WF_COMPARE(a->id, b->id);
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
		close_wait(finding);
		wf_lengths_finish(&finding->waits);
		finding->is_rare = is_rare(diagnosis, finding);
	}
}
