/* Follows the requests of each of a guest's disks through its host. */
#include <wakeflame/text.h>

#include "libtrace/events/kinds.h"
#include "pair.h"

#define LOOP_MAJOR 7
/* The host may merge many requests into one. */
#define REQUESTS_FOR_A_FIT 10

static bool has_disk(const struct wf_backend *backend, int32_t disk)
{
	wf_vec_for_each(each, &backend->disks)
		if (*each == disk)
			return true;
	return false;
}

static void match_request(struct wf_pair *pair, const struct wf_clues *clues,
			  const struct wf_clue *request)
{
	const struct wf_summary *host = &clues->host->summary;
	struct wf_offsets offsets = wf_offsets_at(&pair->alignment, request->start);
	bool is_covered = request->start + offsets.low >= (int64_t)host->start &&
			  request->end + offsets.high <= (int64_t)host->end;
	struct wf_backend *backend =
		is_covered ? wf_table_put(&pair->backends, &request->disk) : NULL;

	if (!backend)
		return;

	struct wf_fit fit = wf_try_clue(clues, request, pair->alignment.domain, offsets);

	backend->requests++;
	if (fit.verdict != WF_FITS)
		return;

	const struct wf_request *visit = clues->visits.items[fit.index].request;

	backend->fits++;
	wf_table_put(&backend->threads, &wf_user_at(clues->host, visit->user)->key.thread);
	if (!has_disk(backend, visit->disk))
		wf_vec_push(&backend->disks, visit->disk);
}

static void add_whereabouts(struct wf_pair *pair, struct wf_track *track, uint64_t start,
			    uint64_t end, struct wf_in_host situation)
{
	struct wf_situation_row *row = wf_table_put(&pair->situations, &situation);

	wf_track_add(track, start, end, wf_table_id(&pair->situations, row));
}

/* While a request of the domain is at a disk, it waits for whoever that serves. */
static void follow_to_disks(struct wf_pair *pair, struct wf_backend *backend)
{
	struct wf_host_machine *host = pair->neighbours.host;

	wf_vec_for_each(request, &host->requests.list) {
		struct wf_host_disk *disk = wf_table_get(&host->disks, &request->disk);

		if (!disk || !request->user || !has_disk(backend, request->disk) ||
		    wf_user_at(host, request->user)->domain != pair->alignment.domain)
			continue;
		for (uint64_t time = WF_MAX(request->start, wf_track_end(&backend->whereabouts));
		     time < request->end;) {
			struct wf_stretch served = wf_track_find(&disk->users, time);
			uint64_t end = WF_MIN(served.end, request->end);
			bool is_other = served.value && wf_user_at(host, served.value)->domain !=
								pair->alignment.domain;

			add_whereabouts(
				pair, &backend->whereabouts, time, end,
				(struct wf_in_host){ disk->label,
						     wf_user_label(&pair->neighbours, served.value),
						     is_other });
			time = end;
		}
	}
}

struct delayed {
	WF_VEC(struct wf_stretch) stretches; /* each value is a holder */
};

static void note_delay(void *context, uint64_t start, uint64_t end, wf_name holder)
{
	wf_vec_push(&((struct delayed *)context)->stretches,
		    (struct wf_stretch){ start, end, .value = holder });
}

static int by_start(const void *left, const void *right)
{
	return WF_COMPARE(((const struct wf_stretch *)left)->start,
			  ((const struct wf_stretch *)right)->start);
}

static void copy_until(struct wf_track *from, struct wf_track *to, uint64_t end)
{
	for (uint64_t time = wf_track_end(to); time < end;) {
		struct wf_stretch next = wf_track_find(from, time);

		wf_track_add(to, time, WF_MIN(next.end, end), next.value);
		time = next.end;
	}
}

/* Between the disks' times, it may wait for a backend's thread that lacks a CPU. */
static void follow_to_cpus(struct wf_pair *pair, struct wf_backend *backend)
{
	struct wf_host_machine *host = pair->neighbours.host;
	struct wf_track at_disks = backend->whereabouts, *all = &backend->whereabouts;
	struct wf_in_host situation = { wf_trace_name(&host->trace, "[runqueue]"), .holder = 0 };
	struct delayed delayed = { 0 };

	wf_vec_for_each(thread, &backend->threads)
		if (thread->key < host->threads.count)
			wf_blame_delays(&pair->neighbours, &host->threads.items[thread->key].delays,
					0, UINT64_MAX, wf_blame_thread_delay,
					&(struct wf_holder_sink){ note_delay, &delayed });
	wf_vec_sort(&delayed.stretches, by_start);
	*all = (struct wf_track){ 0 };
	wf_vec_for_each(delay, &delayed.stretches) {
		const char *holder = wf_trace_text(&host->trace, situation.holder = delay->value);

		situation.is_neighbour =
			strcmp(holder, "[idle]") != 0 && strcmp(holder, "[unknown]") != 0;
		copy_until(&at_disks, all, delay->start);
		for (uint64_t time = WF_MAX(delay->start, wf_track_end(all)), end;
		     time < delay->end; time = end) {
			struct wf_stretch there = wf_track_find(&at_disks, time);

			end = WF_MIN(there.end, delay->end);
			if (there.value)
				wf_track_add(all, time, end, there.value);
			else
				add_whereabouts(pair, all, time, end, situation);
		}
	}
	copy_until(&at_disks, all, wf_track_end(&at_disks));
	wf_track_free(&at_disks);
	wf_vec_free(&delayed.stretches);
}

static bool is_file(const struct wf_backend *backend)
{
	return backend->disks.count && wf_device_major(backend->disks.items[0]) == LOOP_MAJOR;
}

void wf_pair_join_backends(struct wf_pair *pair, const struct wf_clues *clues,
			   struct wf_guest *guest)
{
	wf_vec_for_each(clue, &clues->list)
		if (clue->vcpu == WF_OF_REQUEST)
			match_request(pair, clues, clue);
	wf_vec_for_each(backend, &pair->backends) {
		const char *name = wf_trace_text(&guest->trace,
						 wf_disks_device_name(&guest->disks, backend->key));

		backend->is_joined = !is_file(backend) &&
				     backend->fits * REQUESTS_FOR_A_FIT >= backend->requests;
		if (backend->is_joined) {
			follow_to_disks(pair, backend);
			follow_to_cpus(pair, backend);
		} else if (is_file(backend)) {
			wf_notes_add(&pair->warnings,
				     "chains end at [disk %s]: in the host it is a file on a loop "
				     "device, and a file's sectors cannot be followed",
				     name);
		} else {
			wf_notes_add(&pair->warnings,
				     "chains end at [disk %s]: %s of its %s requests show at a "
				     "disk of the "
				     "host, as when its backend is a file, a cache or the network",
				     name,
				     backend->fits ? wf_count_text(backend->fits).text : "none",
				     wf_count_text(backend->requests).text);
		}
	}
}

void wf_pair_cut_service(struct wf_pair *pair, const struct wf_service *service,
			 void (*visit)(void *context, const struct wf_service *part), void *context)
{
	const struct wf_summary *host = &pair->neighbours.host->summary;
	struct wf_backend *backend = wf_table_get(&pair->backends, &service->device);
	uint64_t offset = (uint64_t)wf_offset_at(&pair->alignment, (int64_t)service->start);
	struct wf_service part = *service;

	if (!backend || !backend->is_joined || !service->submitter ||
	    (int64_t)(service->start + offset) < (int64_t)host->start ||
	    service->end + offset > host->end) {
		visit(context, service);
		return;
	}
	for (; part.start < service->end; part.start = part.end) {
		struct wf_stretch there = wf_track_find(&backend->whereabouts, part.start + offset);
		struct wf_in_host in_host = { .holder =
						      wf_trace_name(pair->trace, "[in transit]") };

		if (there.value) {
			in_host = pair->situations.items[there.value - 1].key;
			in_host.place = wf_pair_name(pair, in_host.place);
			in_host.holder = wf_pair_name(pair, in_host.holder);
		}
		part.end = WF_MIN(there.end, service->end + offset) - offset;
		part.in_host = &in_host;
		visit(context, &part);
	}
}
