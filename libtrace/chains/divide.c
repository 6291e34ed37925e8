/*
 * Walks wakers' histories. When many long sleepers share one busy waker, each would walk all of
 * its history; so the shares of aligned blocks of spans are worked out once and then reused.
 */
#include "divide.h"

#define BLOCK_FAN_OUT 32
#define LARGEST_BLOCK (1 << 25)
/* Working out a block can need other blocks. This bounds the recursion. */
#define MAX_NESTED_BLOCKS 64
/* A block's first two steps may merge with the line that it continues, so it gets two more. */
#define FOLDABLE_STEPS 2
/* In a block's root and first step, in place of what each use of the block supplies. */
#define NO_OWNER UINT32_MAX
#define ANY_HOP UINT32_MAX

/* Still to do: divide [from, to) along the history of `thread`, which `hop` leads to. */
struct wf_chain_task {
	uint32_t line, hop, thread;
	uint32_t threads_passed;
	uint64_t from, to;
};

struct walk {
	struct wf_chains *chains;
	struct wf_chain_shares *shares; /* or else */
	const struct wf_chain_visitor *visitor;
	unsigned int nesting;
};

static bool run(struct walk *walk, struct wf_chain_task first, uint32_t largest_block);

static bool may_go_on(const struct wf_chains *chains)
{
	return chains->effort >= 0 && chains->lines.count <= chains->most_lines;
}

static uint32_t intern_line(struct wf_chains *chains, struct wf_chain_line_key key, int hops)
{
	struct wf_chain_line *line = wf_table_put(&chains->lines, &key);

	if (line)
		line->hops = hops;
	return wf_table_id(&chains->lines, line);
}

uint32_t wf_chains_root(struct wf_chains *chains, uint32_t owner)
{
	return intern_line(chains, (struct wf_chain_line_key){ .step.doing = owner }, 0);
}

static bool is_cut(const struct wf_chains *chains, uint32_t line)
{
	return wf_step_is_cut(wf_chains_line(chains, line)->key.step);
}

uint32_t wf_chains_add_step(struct wf_chains *chains, uint32_t line, struct wf_step step)
{
	chains->effort--;
	if (!line)
		return 0;

	const struct wf_chain_line *last = wf_chains_line(chains, line);

	if (is_cut(chains, line) ||
	    (last->key.step.hop == step.hop && last->key.step.doing == step.doing))
		return line;
	if (last->hops >= (int)chains->depth)
		step = (struct wf_step){ 0 };
	return intern_line(chains, (struct wf_chain_line_key){ line, step }, last->hops + 1);
}

static void add_share(struct walk *walk, uint32_t line, uint64_t ns)
{
	if (line && walk->shares)
		wf_vec_push(walk->shares, (struct wf_chain_share){ line, ns });
}

static void visit(struct walk *walk, const struct wf_chain_task *task, uint32_t line,
		  uint64_t until, uint32_t doing)
{
	const struct wf_links *links = walk->chains->links;
	bool runs = doing == links->by_state[links->store->running_state].doing &&
		    !is_cut(walk->chains, line);

	walk->visitor->visit(
		walk->visitor->context,
		&(struct wf_chain_part){ line, task->from, until, runs ? task->thread : 0 });
}

/* The task's waker was in the state of `link` until `until`. */
static void advance(struct walk *walk, struct wf_chain_task *task, uint64_t until,
		    struct wf_link link)
{
	struct wf_chains *chains = walk->chains;
	uint32_t line =
		wf_chains_add_step(chains, task->line, (struct wf_step){ task->hop, link.doing });

	until = WF_MIN(until, task->to);
	if (link.hop && line && !is_cut(chains, line))
		wf_vec_push(&chains->tasks,
			    (struct wf_chain_task){ line, link.hop, link.thread,
						    task->threads_passed + 1, task->from, until });
	else if (!walk->visitor)
		add_share(walk, line, until - task->from);
	else if (line)
		visit(walk, task, line, until, link.doing);
	task->from = until;
}

static int by_line(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_chain_share *)left)->line,
			  ((const struct wf_chain_share *)right)->line);
}

void wf_chains_sum_shares(struct wf_chain_shares *shares)
{
	size_t kept = 0;

	wf_vec_sort(shares, by_line);
	wf_vec_for_each(share, shares) {
		if (kept && shares->items[kept - 1].line == share->line)
			shares->items[kept - 1].ns += share->ns;
		else
			shares->items[kept++] = *share;
	}
	shares->count = kept;
}

/* The block's lines start from a root of their own. NULL if the walk has to give up. */
static const struct wf_chain_block *find_block(struct walk *outer, struct wf_chain_block_key key,
					       uint64_t from, uint64_t to)
{
	struct wf_chains *chains = outer->chains;
	struct wf_chain_block *block = wf_table_get(&chains->blocks, &key);

	if (block)
		return block;

	uint32_t root = intern_line(chains, (struct wf_chain_line_key){ .step.doing = NO_OWNER },
				    -FOLDABLE_STEPS);
	struct wf_chain_shares shares = { 0 };
	struct walk walk = { .chains = chains, .shares = &shares, .nesting = outer->nesting + 1 };

	if (run(&walk, (struct wf_chain_task){ root, ANY_HOP, key.thread, 0, from, to },
		key.count / BLOCK_FAN_OUT))
		block = wf_table_put(&chains->blocks, &key);
	if (block) {
		wf_chains_sum_shares(&shares);
		wf_vec_free(&block->shares);
		block->shares.items = wf_alloc(shares.count, sizeof(*shares.items));
		wf_vec_for_each(share, &shares)
			if (block->shares.items)
				block->shares.items[block->shares.count++] = *share;
	}
	wf_vec_free(&shares);
	return block;
}

/* Continues the task's line with the steps of a block's line. Recurses no deeper than --depth. */
static uint32_t attach(struct wf_chains *chains, const struct wf_chain_task *task,
		       uint32_t block_line)
{
	struct wf_chain_line_key last = wf_chains_line(chains, block_line)->key;

	if (!wf_chains_line(chains, last.before)->key.before)
		return wf_chains_add_step(chains, task->line,
					  (struct wf_step){ task->hop, last.step.doing });
	return wf_chains_add_step(chains, attach(chains, task, last.before), last.step);
}

/* The size of the largest block that starts at span `first` and ends by `to`, or 1. */
static uint32_t fitting_block(const struct wf_track *states, uint32_t first, uint64_t to,
			      uint32_t largest)
{
	uint32_t size = 1;

	for (uint32_t next = BLOCK_FAN_OUT;
	     next <= largest && first % next == 0 && first + next <= states->marks.count &&
	     wf_track_end_of(states, first + next - 1) <= to;
	     next *= BLOCK_FAN_OUT)
		size = next;
	return size;
}

static bool follow_history(struct walk *walk, struct wf_chain_task *task, uint32_t largest_block)
{
	struct wf_chains *chains = walk->chains;
	struct wf_track *states = &chains->links->store->histories.items[task->thread].states;

	while (task->from < task->to && may_go_on(chains)) {
		struct wf_stretch span = wf_track_find(states, task->from);
		uint32_t size = task->from == span.start
					? fitting_block(states, span.index, task->to, largest_block)
					: 1;

		if (size == 1) {
			advance(walk, task, span.end, chains->links->by_state[span.value]);
			continue;
		}

		uint64_t end = wf_track_end_of(states, span.index + size - 1);
		const struct wf_chain_block *block = find_block(
			walk, (struct wf_chain_block_key){ task->thread, span.index, size },
			span.start, end);

		if (!block)
			return false;
		wf_vec_for_each(share, &block->shares)
			add_share(walk, attach(chains, task, share->line), share->ns);
		task->from = end;
	}
	return task->from == task->to;
}

static bool run(struct walk *walk, struct wf_chain_task first, uint32_t largest_block)
{
	struct wf_chains *chains = walk->chains;
	size_t outer_tasks = chains->tasks.count;
	bool uses_blocks = walk->nesting < MAX_NESTED_BLOCKS && !walk->visitor;
	bool whole = wf_vec_push(&chains->tasks, first);

	while (whole && chains->tasks.count > outer_tasks) {
		struct wf_chain_task task = chains->tasks.items[--chains->tasks.count];

		if (!task.thread)
			advance(walk, &task, task.to, (struct wf_link){ 0 });
		else if (wf_links_circle(chains->links, task.threads_passed))
			advance(walk, &task, task.to, chains->links->by_state[0]);
		else
			whole = follow_history(walk, &task, uses_blocks ? largest_block : 1);
		largest_block = LARGEST_BLOCK;
	}
	chains->tasks.count = outer_tasks;
	return whole;
}

bool wf_chains_divide(struct wf_chains *chains, uint32_t root, struct wf_link link, uint64_t from,
		      uint64_t to, struct wf_chain_shares *shares)
{
	return run(&(struct walk){ .chains = chains, .shares = shares },
		   (struct wf_chain_task){ root, link.hop, link.thread, 0, from, to },
		   LARGEST_BLOCK);
}

void wf_chains_visit(struct wf_chains *chains, uint32_t root, struct wf_link link, uint64_t from,
		     uint64_t to, const struct wf_chain_visitor *visitor)
{
	run(&(struct walk){ .chains = chains, .visitor = visitor },
	    (struct wf_chain_task){ root, link.hop, link.thread, 0, from, to }, LARGEST_BLOCK);
}

void wf_chains_free(struct wf_chains *chains)
{
	wf_vec_for_each(block, &chains->blocks)
		wf_vec_free(&block->shares);
	wf_table_free(&chains->blocks);
	wf_table_free(&chains->lines);
	wf_vec_free(&chains->tasks);
}
