#include "requests.h"

/* A bio reaches its disk soon after it is remapped, so this many are enough to remember. */
#define MOST_REMAPS 65536

struct place {
	uint64_t owner, sector;
};

/* The requests at one sector of a disk, the oldest first. */
struct wf_flight_row {
	struct place key;
	uint32_t first, last;
};

/* The sector that a thread's bio had before it was moved to this one. */
struct wf_remap_row {
	struct place key;
	uint64_t original;
	bool is_pending;
};

static uint64_t take_original(struct wf_request_log *requests, int32_t tid, uint64_t sector)
{
	struct wf_remap_row *row =
		wf_table_get(&requests->remaps, (&(struct place){ (uint32_t)tid, sector }));

	if (!row || !row->is_pending)
		return sector;
	row->is_pending = false;
	return row->original;
}

static void remap(struct wf_request_log *requests, const struct wf_event *event)
{
	uint64_t original = take_original(requests, event->tid, event->more[0]);

	if (requests->remaps.count == MOST_REMAPS)
		wf_table_free(&requests->remaps);

	struct wf_remap_row *row = wf_table_put(
		&requests->remaps, (&(struct place){ (uint32_t)event->tid, event->value }));

	if (row) {
		row->original = original;
		row->is_pending = true;
	}
}

static struct place place_of(const struct wf_event *event)
{
	return (struct place){ (uint32_t)event->other,
			       event->more[0] ? event->value : WF_NO_SECTOR };
}

static struct wf_request *begin(struct wf_request_log *requests, const struct wf_event *event)
{
	struct place place = place_of(event);
	struct wf_flight_row *row = wf_table_put(&requests->in_flight, &place);
	struct wf_request request = { event->time, .sector = place.sector, event->other };

	if (place.sector != WF_NO_SECTOR)
		request.sector = take_original(requests, event->tid, place.sector);
	if (!row || !wf_vec_push(&requests->list, request))
		return NULL;

	uint32_t number = (uint32_t)requests->list.count;

	*(row->first ? &requests->list.items[row->last - 1].behind : &row->first) = number;
	row->last = number;
	return &requests->list.items[number - 1];
}

/*
 * The kernel merges requests, and then only one of them ends. So an end passes over one that has
 * been there far longer than the next. One flush serves all who asked for it.
 */
static void end(struct wf_request_log *requests, const struct wf_event *event)
{
	struct place place = place_of(event);
	struct wf_flight_row *row = wf_table_get(&requests->in_flight, &place);

	while (row && row->first) {
		struct wf_request *request = &requests->list.items[row->first - 1];
		uint64_t age = event->time - request->start;

		row->first = request->behind;
		if (row->first && age > WF_SECOND &&
		    age / 4 > event->time - requests->list.items[row->first - 1].start)
			continue;
		request->end = event->time;
		if (place.sector != WF_NO_SECTOR)
			return;
	}
}

struct wf_request *wf_request_log_follow(struct wf_request_log *requests,
					 const struct wf_event *event)
{
	if (event->type == requests->first_event)
		return begin(requests, event);
	if (event->type == WF_EVENT_BLOCK_DONE)
		end(requests, event);
	else if (event->type == WF_EVENT_BLOCK_REMAP)
		remap(requests, event);
	else if (event->type == WF_EVENT_GAP_START)
		wf_table_free(&requests->in_flight);
	return NULL;
}

void wf_request_log_finish(struct wf_request_log *requests)
{
	size_t kept = 0;

	wf_vec_for_each(request, &requests->list)
		if (request->end > request->start)
			requests->list.items[kept++] = *request;
	requests->list.count = kept;
	wf_table_free(&requests->in_flight);
	wf_table_free(&requests->remaps);
}

void wf_request_log_free(struct wf_request_log *requests)
{
	wf_vec_free(&requests->list);
	wf_table_free(&requests->in_flight);
	wf_table_free(&requests->remaps);
}
