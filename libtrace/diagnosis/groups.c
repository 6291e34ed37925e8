/*
 * The outermost functions of all waits of one name form a tree. A role begins at a branch that its
 * threads never leave, and that no thread shares with another branch.
 */
#include "groups.h"

/* Further in, branches are steps of one job. */
#define ROLE_DEPTH 5
#define LONGEST_ROLE 80

struct branch {
	struct branch_key {
		uint32_t parent; /* 0 in a root */
		wf_name name;	 /* of the threads in a root, and otherwise of a function */
	} key;
	uint32_t depth;
	uint32_t ways;
	bool has_stayers; /* it is some thread's trunk */
	bool is_shared;	  /* some thread also waits outside it */
};

struct tree {
	struct wf_evidence *evidence;
	WF_TABLE(struct branch) branches;
	WF_VEC(wf_name) functions;
	WF_VEC(uint32_t) leaves;
	WF_VEC(uint32_t) trunks; /* by thread: the deepest branch that all of its waits are in */
};

static struct branch *branch_at(const struct tree *tree, uint32_t id)
{
	return &tree->branches.items[id - 1];
}

static uint32_t grow(struct tree *tree, uint32_t parent, wf_name name)
{
	size_t known = tree->branches.count;
	struct branch *branch =
		wf_table_put(&tree->branches, (&(struct branch_key){ parent, name }));

	if (branch && parent && tree->branches.count > known) {
		branch->depth = branch_at(tree, parent)->depth + 1;
		branch_at(tree, parent)->ways++;
	}
	return wf_table_id(&tree->branches, branch);
}

static uint32_t leaf_of(struct tree *tree, wf_name name, wf_path stack)
{
	struct wf_frames *frames = &tree->evidence->sites.frames;
	uint32_t leaf = grow(tree, 0, name);

	for (tree->functions.count = 0; stack; stack = wf_paths_last(frames->paths, stack).before) {
		struct wf_path_key frame = wf_paths_last(frames->paths, stack);

		if (frame.kind == WF_FRAME_USER &&
		    wf_user_frame(frames, frame.name).code == WF_CODE_NAMED)
			wf_vec_push(&tree->functions, frame.name);
	}
	for (size_t i = 1; leaf && i <= WF_MIN(tree->functions.count, ROLE_DEPTH); i++)
		leaf = grow(tree, leaf, tree->functions.items[tree->functions.count - i]);
	return leaf;
}

static uint32_t common_branch(const struct tree *tree, uint32_t a, uint32_t b)
{
	while (a != b) {
		uint32_t *deeper = branch_at(tree, a)->depth > branch_at(tree, b)->depth ? &a : &b;

		*deeper = branch_at(tree, *deeper)->key.parent;
	}
	return a;
}

static void add_thread(struct tree *tree, const struct wf_usage *usage, const struct wf_usage *end)
{
	const struct wf_thread *thread = wf_traced_thread(tree->evidence, usage->key.thread);
	uint32_t trunk = 0, *known = wf_vec_slot(&tree->trunks, thread->id);

	for (tree->leaves.count = 0; usage < end; usage++) {
		const struct wf_site *site =
			&tree->evidence->sites.rows.items[usage->site - 1].site;

		/* Any of Go's threads does any job. */
		if (site->flags & WF_RULE_SCHEDULES)
			return;
		if (!site->program || site->is_truncated || site->words.purpose == WF_FOR_KERNEL)
			continue;

		uint32_t leaf = leaf_of(tree, thread->name, site->program);

		if (leaf && wf_vec_push(&tree->leaves, leaf))
			trunk = trunk ? common_branch(tree, trunk, leaf) : leaf;
	}
	if (!trunk || !known)
		return;
	*known = trunk;
	wf_vec_for_each(leaf, &tree->leaves)
		for (uint32_t at = *leaf; at != trunk; at = branch_at(tree, at)->key.parent)
			branch_at(tree, at)->is_shared = true;
	branch_at(tree, trunk)->has_stayers = true;
}

/* 0 if nothing sets the threads of that trunk apart. */
static wf_name role_of(const struct tree *tree, uint32_t trunk)
{
	wf_name role = 0;

	for (const struct branch *branch = branch_at(tree, trunk); branch->key.parent;) {
		const struct branch *parent = branch_at(tree, branch->key.parent);

		if (branch->is_shared)
			role = 0;
		else if (!role && (parent->ways > 1 || parent->has_stayers))
			role = branch->key.name;
		branch = parent;
	}
	return role;
}

static void find_roles(struct wf_evidence *evidence)
{
	struct tree tree = { .evidence = evidence };
	struct wf_trace *trace = wf_host_trace(evidence->host);
	const struct wf_usage *all = evidence->sites.usages.items;

	for (size_t first = 0, end = 0; first < evidence->sites.usages.count; first = end) {
		const struct wf_thread *thread = wf_traced_thread(evidence, all[first].key.thread);

		while (end < evidence->sites.usages.count && all[end].key.thread == thread->id)
			end++;
		if (wf_host_pool(evidence->host, thread->name) == thread->name)
			add_thread(&tree, all + first, all + end);
	}
	for (uint32_t id = 0; id < WF_MIN(tree.trunks.count, evidence->threads.count); id++) {
		wf_name role = tree.trunks.items[id] ? role_of(&tree, tree.trunks.items[id]) : 0;

		if (!role)
			continue;

		wf_name group = wf_trace_format_name(
			trace, "%s (%.*s)",
			wf_trace_text(trace, wf_traced_thread(evidence, id)->name), LONGEST_ROLE,
			wf_trace_text(trace, role));
		struct wf_group_totals *totals = wf_vec_slot(&evidence->diagnosis->groups, group);

		evidence->threads.items[id].role = group;
		if (totals)
			totals->role = role;
	}
	wf_table_free(&tree.branches);
	wf_vec_free(&tree.functions);
	wf_vec_free(&tree.leaves);
	wf_vec_free(&tree.trunks);
}

/* A thread that had two names of one pool counts once. */
static void sum_groups(struct wf_evidence *evidence)
{
	struct wf_diagnosis *diagnosis = evidence->diagnosis;
	WF_TABLE(struct wf_member) counted = { 0 };

	wf_vec_for_each(member, &evidence->members) {
		const struct wf_thread *thread = member->thread;
		wf_name pool = wf_host_pool(evidence->host, member->key.name);
		struct wf_member_key key = { wf_group_of(evidence, thread, member->key.name),
					     thread->id };
		struct wf_group_totals *group = wf_vec_slot(&diagnosis->groups, key.name);
		size_t before = counted.count;

		if (!group || !wf_table_put(&counted, &key))
			break;
		group->threads += counted.count > before;
		group->names = wf_pool_intern(&diagnosis->name_lists, &pool, sizeof(pool));
		group->is_pool |= pool != member->key.name;
		group->is_kernel = thread->kernel;
		group->ns += member->ns;
		group->running_ns += member->running_ns;
		group->stolen_ns += member->stolen_ns;
		group->waits += member->waits;
	}
	wf_table_free(&counted);
}

void wf_form_groups(struct wf_evidence *evidence)
{
	if (wf_host_options(evidence->host)->grouping == WF_BY_POOL)
		find_roles(evidence);
	sum_groups(evidence);
}
