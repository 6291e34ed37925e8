/*
 * Walks wakers' histories. When many long sleepers share one busy waker, each would walk all of
 * its history; so the shares of aligned blocks of pieces are worked out once and then reused.
 */
#include "divide.h"

#define BLOCK_FAN_OUT 32
#define LARGEST_BLOCK (1 << 25)
/* Working out a block can need other blocks. This bounds the recursion. */
#define MAX_NESTED_BLOCKS 64
/* A block's first two steps may merge with the line that it continues, so it gets two more. */
#define FOLDABLE_STEPS 2

/* Still to do: divide [from, to) along the history behind `hop`. */
struct task {
	uint32_t line;
	struct wf_hop_key hop;
	uint32_t threads_passed;
	uint64_t from, to;
};

struct walk {
	struct wf_chains *chains;
	struct wf_chain_shares *shares; /* or else */
	const struct wf_chain_visitor *visitor;
	WF_VEC(struct task) tasks;
	unsigned int nesting;
};

static void run(struct walk *walk, struct task first, uint32_t largest_block);

static uint32_t intern_line(struct wf_chains *chains, struct wf_chain_line_step step, int hops,
			    bool cut)
{
	struct wf_chain_line *line = wf_table_put(&chains->lines, &step);

	if (line) {
		line->hops = hops;
		line->cut = cut;
	}
	return wf_table_id(&chains->lines, line);
}

static uint32_t cut_line(struct wf_chains *chains, uint32_t line)
{
	if (!line || wf_chains_line(chains, line)->cut)
		return line;
	return intern_line(chains,
			   (struct wf_chain_line_step){ line, 0, chains->store->depth_limit }, 0,
			   true);
}

static uint32_t extend(struct wf_chains *chains, uint32_t line, wf_path hop, wf_path doing)
{
	if (!line)
		return 0;

	const struct wf_chain_line *last = wf_chains_line(chains, line);

	if (last->cut || (last->key.before && last->key.hop == hop && last->key.doing == doing))
		return line;
	if (last->hops >= (int)chains->depth)
		return cut_line(chains, line);
	return intern_line(chains, (struct wf_chain_line_step){ line, hop, doing }, last->hops + 1,
			   false);
}

static void add_share(struct walk *walk, uint32_t line, uint64_t ns)
{
	if (line)
		wf_vec_push(walk->shares, (struct wf_chain_share){ line, ns });
}

/* The task's waker was `doing` this until `until`, and `next_hop`, if any, is who it waited for. */
static void advance(struct walk *walk, struct task *task, uint64_t until, wf_path doing,
		    uint32_t next_hop)
{
	struct wf_chains *chains = walk->chains;
	uint32_t line = extend(chains, task->line, task->hop.path, doing);

	until = WF_MIN(until, task->to);
	if (next_hop && line && !wf_chains_line(chains, line)->cut)
		wf_vec_push(&walk->tasks,
			    (struct task){ line, chains->store->hops.items[next_hop - 1].key,
					   task->threads_passed + 1, task->from, until });
	else if (!walk->visitor)
		add_share(walk, line, until - task->from);
	else if (line)
		walk->visitor->visit(
			walk->visitor->context,
			&(struct wf_chain_part){ line, task->from, until,
						 doing == chains->store->running &&
								 !wf_chains_line(chains, line)->cut
							 ? task->hop.thread
							 : 0 });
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

/* The block's lines start from an empty root, and their first step has no hop yet. */
static struct wf_chain_shares block_shares(struct walk *outer, struct wf_chain_block_key key)
{
	struct wf_chains *chains = outer->chains;
	struct wf_chain_block *block = wf_table_get(&chains->blocks, &key);

	if (block)
		return block->shares;

	const struct wf_piece *pieces =
		chains->store->histories.items[key.thread].pieces.items + key.first;
	uint32_t root =
		intern_line(chains, (struct wf_chain_line_step){ 0 }, -FOLDABLE_STEPS, false);
	struct wf_chain_shares shares = { 0 };
	struct walk walk = { .chains = chains, .shares = &shares, .nesting = outer->nesting + 1 };

	run(&walk,
	    (struct task){ root, { 0, key.thread }, 0, pieces->start, pieces[key.count - 1].end },
	    key.count / BLOCK_FAN_OUT);
	wf_chains_sum_shares(&shares);

	struct wf_chain_shares kept = { wf_alloc(shares.count, sizeof(struct wf_chain_share)), 0,
					shares.count };

	wf_vec_for_each(share, &shares)
		if (kept.items)
			kept.items[kept.count++] = *share;
	wf_vec_free(&shares);
	block = wf_table_put(&chains->blocks, &key);
	if (!block) {
		wf_vec_free(&kept);
		return kept;
	}
	wf_vec_free(&block->shares);
	block->shares = kept;
	return kept;
}

/* Continues the task's line with the steps of a block's line. Recurses no deeper than --depth. */
static uint32_t attach(struct wf_chains *chains, const struct task *task, uint32_t block_line)
{
	struct wf_chain_line last = *wf_chains_line(chains, block_line);

	if (!wf_chains_line(chains, last.key.before)->key.before)
		return extend(chains, task->line, task->hop.path, last.key.doing);

	uint32_t line = attach(chains, task, last.key.before);

	return last.cut ? cut_line(chains, line)
			: extend(chains, line, last.key.hop, last.key.doing);
}

/* The size of the largest block that starts at piece `first` and ends by `to`, or 1. */
static uint32_t fitting_block(const struct wf_history *history, size_t first, uint64_t to,
			      uint32_t largest)
{
	uint32_t size = 1;

	for (uint32_t next = BLOCK_FAN_OUT;
	     next <= largest && first % next == 0 && first + next <= history->pieces.count &&
	     history->pieces.items[first + next - 1].end <= to;
	     next *= BLOCK_FAN_OUT)
		size = next;
	return size;
}

static void follow_history(struct walk *walk, struct task *task, uint32_t largest_block)
{
	struct wf_chains *chains = walk->chains;
	struct wf_history *history = &chains->store->histories.items[task->hop.thread];

	if (history->fork_hop && task->from < history->born)
		advance(walk, task, history->born, 0, history->fork_hop);
	for (size_t i = wf_history_seek(history, task->from);
	     i < history->pieces.count && task->from < task->to;) {
		const struct wf_piece *piece = &history->pieces.items[i];

		if (task->from < piece->start) {
			advance(walk, task, piece->start, chains->store->unknown, 0);
			continue;
		}

		uint32_t size = task->from == piece->start
					? fitting_block(history, i, task->to, largest_block)
					: 1;

		if (size == 1) {
			advance(walk, task, piece->end, piece->doing, piece->hop);
		} else {
			struct wf_chain_shares shares = block_shares(
				walk,
				(struct wf_chain_block_key){ task->hop.thread, (uint32_t)i, size });

			wf_vec_for_each(share, &shares)
				add_share(walk, attach(chains, task, share->line), share->ns);
			task->from = piece[size - 1].end;
		}
		i += size;
	}
}

static void run(struct walk *walk, struct task first, uint32_t largest_block)
{
	struct wf_chains *chains = walk->chains;

	wf_vec_push(&walk->tasks, first);
	while (walk->tasks.count) {
		struct task task = walk->tasks.items[--walk->tasks.count];
		/* To pass more threads than there are is a circle, which only a bad trace has. */
		bool has_history = task.hop.thread &&
				   task.hop.thread < chains->store->histories.count &&
				   task.threads_passed <= chains->store->histories.count;

		if (has_history)
			follow_history(walk, &task,
				       walk->nesting < MAX_NESTED_BLOCKS && !walk->visitor
					       ? largest_block
					       : 1);
		if (task.from < task.to)
			advance(walk, &task, task.to, task.hop.thread ? chains->store->unknown : 0,
				0);
		largest_block = LARGEST_BLOCK;
	}
	wf_vec_free(&walk->tasks);
}

static void start(struct walk *walk, wf_path prefix, uint32_t hop, uint64_t from, uint64_t to)
{
	uint32_t root =
		intern_line(walk->chains, (struct wf_chain_line_step){ 0, 0, prefix }, 0, false);

	if (hop)
		run(walk,
		    (struct task){ root, walk->chains->store->hops.items[hop - 1].key, 0, from,
				   to },
		    LARGEST_BLOCK);
	else if (walk->shares)
		add_share(walk, root, to - from);
}

void wf_chains_divide(struct wf_chains *chains, wf_path prefix, uint32_t hop, uint64_t from,
		      uint64_t to, struct wf_chain_shares *shares)
{
	start(&(struct walk){ .chains = chains, .shares = shares }, prefix, hop, from, to);
}

void wf_chains_visit(struct wf_chains *chains, wf_path prefix, uint32_t hop, uint64_t from,
		     uint64_t to, const struct wf_chain_visitor *visitor)
{
	start(&(struct walk){ .chains = chains, .visitor = visitor }, prefix, hop, from, to);
}

wf_path wf_chains_path(struct wf_chains *chains, uint32_t id)
{
	if (!id)
		return 0;

	struct wf_chain_line *line = wf_chains_line(chains, id);

	if (!line->path) {
		wf_path path = wf_chains_path(chains, line->key.before);

		path = wf_paths_join(chains->store->paths, path, line->key.hop);
		line->path = wf_paths_join(chains->store->paths, path, line->key.doing);
	}
	return line->path;
}

void wf_chains_free(struct wf_chains *chains)
{
	wf_vec_for_each(block, &chains->blocks)
		wf_vec_free(&block->shares);
	wf_table_free(&chains->blocks);
	wf_table_free(&chains->lines);
}
