/* The arrays are too large to build with json-c, so they stream. */
#include <inttypes.h>

#include "lanes.h"

#define MOST_LEGS 50000
#define MOST_EARLIER_NAMES 4

enum state_flag {
	CONTINUES_WAIT = 1 << 0,
	IS_INFERRED = 1 << 1,
	IS_ESTIMATED = 1 << 2,
	TIMED_OUT = 1 << 3,
};

/* Gives new ids, from 1, to just the things that are used. */
struct numbering {
	WF_VEC(uint32_t) by_old_id;
	WF_VEC(uint32_t) old_ids;
};

struct writing {
	struct wf_lanes *lanes;
	FILE *out;
	struct wf_thinning thinning;
	struct wf_pieces pieces;
	struct numbering states, paths, names;
	uint32_t private_wait; /* the state for another thread's wait that held no chosen one up */
	bool has_lane;
};

static uint32_t number(struct numbering *numbering, uint32_t old_id)
{
	uint32_t *id = wf_vec_slot(&numbering->by_old_id, old_id);

	if (id && !*id && wf_vec_push(&numbering->old_ids, old_id))
		*id = (uint32_t)numbering->old_ids.count;
	return id ? *id : 0;
}

static uint32_t number_path(struct writing *writing, wf_path path)
{
	return path ? number(&writing->paths, path) : 0;
}

static struct wf_lane_source source_of(const struct wf_lanes *lanes, size_t id)
{
	struct wf_lane_source source = { lanes->store, .from = lanes->from, lanes->to,
					 .may_rest = true };

	if (id >= lanes->threads.count) {
		source.states = &lanes->of_host.items[id - lanes->threads.count].states;
	} else if (lanes->threads.items[id].role) {
		const struct wf_lane *lane = &lanes->threads.items[id];

		source.states = &lanes->store->histories.items[id].states;
		source.marks = lane->marks.items;
		source.mark_count = lane->marks.count;
		source.may_rest = lane->role == WF_LANE_DISK;
	}
	return source;
}

/* A state's number; 0 for nothing; or below 0, a summary's shares, at 4 bits each. */
static int64_t code_of(struct writing *writing, const struct wf_piece *piece)
{
	int64_t shares = 0;
	bool is_private = !(piece->marks & WF_SPAN_IS_SHOWN) &&
			  wf_store_state(writing->lanes->store, piece->state)->kind == WF_BLOCKED;

	if (!piece->is_summary)
		return piece->is_empty ? 0
				       : number(&writing->states,
						is_private ? writing->private_wait : piece->state);
	for (size_t kind = WF_PIECE_KINDS; kind-- > 0;)
		shares = shares << 4 | piece->fifteenths[kind];
	return -1 - shares;
}

static void write_name(struct writing *writing, const char *key, wf_name name)
{
	fprintf(writing->out, "\"%s\":%u,", key, number(&writing->names, name));
}

static void describe_thread(struct writing *writing, size_t id)
{
	const struct wf_lanes *lanes = writing->lanes;
	const struct wf_history *history = &lanes->store->histories.items[id];
	wf_name last = 0;
	size_t listed = 0;

	write_name(writing, "name", history->thread->name);
	write_name(writing, "group", lanes->group_of(lanes->context, history->thread));
	fprintf(writing->out, "\"role\":%d,\"id\":%zu,\"tid\":%d,\"earlier\":[",
		lanes->threads.items[id].role, id, history->thread->tid);
	wf_vec_for_each(naming, &history->namings) {
		if (naming->name != last && naming->name != history->thread->name &&
		    listed < MOST_EARLIER_NAMES)
			fprintf(writing->out, "%s%u", listed++ ? "," : "",
				number(&writing->names, naming->name));
		last = naming->name;
	}
	fputs("],", writing->out);
}

static void describe_other(struct writing *writing, size_t id, enum wf_lane_role role, wf_name name)
{
	write_name(writing, "name", name);
	fprintf(writing->out, "\"role\":%d,\"id\":%zu,\"earlier\":[],", role, id);
}

static void write_lane(struct writing *writing, size_t id)
{
	const struct wf_lanes *lanes = writing->lanes;
	struct wf_lane_source source = source_of(lanes, id);
	struct wf_pieces *pieces = &writing->pieces;
	FILE *out = writing->out;

	if (!source.states)
		return;
	wf_cut_pieces(&writing->thinning, &source, pieces);
	if (!pieces->count || (pieces->count == 1 && pieces->items[0].is_empty))
		return;
	fputs(writing->has_lane ? ",{" : "{", out);
	writing->has_lane = true;
	if (id >= lanes->threads.count)
		describe_other(writing, id, WF_LANE_HOST,
			       lanes->of_host.items[id - lanes->threads.count].name);
	else if (lanes->threads.items[id].role == WF_LANE_STAND_IN)
		describe_other(writing, id, WF_LANE_STAND_IN, lanes->threads.items[id].name);
	else
		describe_thread(writing, id);
	fputs("\"lengths\":[", out);
	wf_vec_for_each(piece, pieces)
		fprintf(out, "%s%" PRIu64, piece == pieces->items ? "" : ",", piece->length);
	fputs("],\"codes\":[", out);
	wf_vec_for_each(piece, pieces)
		fprintf(out, "%s%" PRId64, piece == pieces->items ? "" : ",",
			code_of(writing, piece));
	fputs("]}", out);
}

static void write_states(struct writing *writing)
{
	const struct wf_store *store = writing->lanes->store;

	fputs("\"states\":[null", writing->out);
	wf_vec_for_each(id, &writing->states.old_ids) {
		const struct wf_state *state = wf_store_state(store, *id);
		const struct wf_hop *hop = wf_state_hop(store, state) ?: &(struct wf_hop){ 0 };
		uint32_t doing = number_path(writing, state->doing);

		fprintf(writing->out, ",[%u,%u,%u,%u,%d]", wf_piece_kind(state), doing,
			number_path(writing, hop->key.path), hop->key.thread,
			(state->flags & (WF_STATE_GOES_ON | WF_STATE_AFTER_BLOCK) ? CONTINUES_WAIT
										  : 0) |
				(hop->key.is_inferred ? IS_INFERRED : 0) |
				(state->flags & WF_STATE_ESTIMATED ? IS_ESTIMATED : 0) |
				(state->flags & WF_STATE_TRIES_AGAIN ? TIMED_OUT : 0));
	}
	fputs("],", writing->out);
}

/* The list grows as it is written, since each path leads to the one before it. */
static void write_paths(struct writing *writing)
{
	fputs("\"paths\":[0,0,0", writing->out);
	for (size_t i = 0; i < writing->paths.old_ids.count; i++) {
		struct wf_path_key last = wf_paths_last(writing->lanes->store->paths,
							writing->paths.old_ids.items[i]);

		fprintf(writing->out, ",%u,%u,%u", number_path(writing, last.before),
			number(&writing->names, last.name), last.kind);
	}
	fputs("],", writing->out);
}

static void write_critical_path(const struct wf_lanes *lanes, FILE *out)
{
	uint64_t shortest =
		lanes->critical_path.count > MOST_LEGS ? (lanes->to - lanes->from) / MOST_LEGS : 0;
	const char *comma = "";

	fprintf(out, "\"shortestLeg\":%" PRIu64 ",\"legs\":[", shortest);
	wf_vec_for_each(leg, &lanes->critical_path) {
		if (leg->to - leg->from < shortest)
			continue;
		fprintf(out, "%s[%u,%" PRIu64 ",%" PRIu64 "]", comma, leg->thread,
			leg->from - lanes->trace_start, leg->to - leg->from);
		comma = ",";
	}
	fputs("],", out);
}

static void free_writing(struct writing *writing)
{
	struct numbering *all[] = { &writing->states, &writing->paths, &writing->names };

	for (size_t i = 0; i < WF_COUNT(all); i++) {
		wf_vec_free(&all[i]->by_old_id);
		wf_vec_free(&all[i]->old_ids);
	}
	wf_vec_free(&writing->pieces);
}

void wf_lanes_write(struct wf_lanes *lanes, FILE *out)
{
	WF_SCOPED(free_writing) struct writing writing = { lanes, .out = out };
	size_t count = lanes->threads.count + lanes->of_host.count;
	wf_path note = wf_paths_note(lanes->store->paths, 0, "[on no chain]", WF_ACTIVITY_BLOCKED);

	writing.private_wait =
		wf_store_intern_state(lanes->store, &(struct wf_state){ note, .kind = WF_BLOCKED });
	for (size_t id = 0; id < count; id++) {
		struct wf_lane_source source = source_of(lanes, id);

		if (source.states)
			wf_thinning_count(&writing.thinning, &source);
	}
	wf_thinning_settle(&writing.thinning);
	fprintf(out,
		"{\"from\":%" PRIu64 ",\"to\":%" PRIu64 ",\"shortestExact\":%" PRIu64
		",\"lanes\":[",
		lanes->from - lanes->trace_start, lanes->to - lanes->trace_start,
		writing.thinning.shortest_exact);
	for (size_t id = 0; id < count; id++)
		write_lane(&writing, id);
	fputs("],", out);
	write_critical_path(lanes, out);
	write_states(&writing);
	write_paths(&writing);
	fputs("\"names\":[\"\"", out);
	wf_vec_for_each(name, &writing.names.old_ids) {
		fputc(',', out);
		wf_write_json(out, wf_trace_text(lanes->store->paths->trace, *name));
	}
	fputs("]}", out);
}
