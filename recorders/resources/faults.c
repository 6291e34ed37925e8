#include "faults.h"

#ifdef CONFIG_RECORDER_PERF
#include "recorders/perf/ring.h"
#include "recorders/user/live_code.h"

#define MOST_THREADS 16
#define MOST_OPEN_FAULTS 64
#define RING_SIZE (16 << 10)
/* After its wait, a fault may have to wait again, for the rest of its page or for a lock. */
#define PATIENCE (300 * WF_MS)

struct faulting_thread {
	int32_t tid;
	uint64_t last_used;
	struct ring ring;
};

struct open_fault {
	int32_t tid;
	uint64_t ip, began;
	uint64_t seen;	  /* perf was watching by then, and the mappings had been read */
	uint64_t resumed; /* its first switch-in after `began`, or 0 */
	uint64_t address; /* or 0 */
	struct wf_buffer mappings;
};

struct fault_sample {
	struct perf_event_header header;
	uint64_t ip, time, address;
};

static bool watch_thread(struct wf_faults *faults, int32_t tid, uint64_t now)
{
	struct perf_event_attr attributes =
		wf_perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	struct faulting_thread *place = NULL;

	wf_vec_for_each(thread, &faults->threads) {
		if (thread->tid == tid) {
			thread->last_used = now;
			return thread->ring.control;
		}
		place = !place || thread->last_used < place->last_used ? thread : place;
	}
	if (faults->threads.count < MOST_THREADS)
		place = wf_vec_slot(&faults->threads, faults->threads.count);
	if (!place)
		return false;
	wf_ring_close(&place->ring);
	*place = (struct faulting_thread){ tid, .last_used = now };
	attributes.disabled = 0;
	attributes.sample_period = 1;
	attributes.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	wf_error_free(wf_ring_map(&place->ring, wf_perf_open(&attributes, tid, -1), RING_SIZE, 0));
	return place->ring.control;
}

void wf_faults_follow(struct wf_faults *faults, struct wf_look *look)
{
	struct wf_buffer *mappings = &look->object.mappings;

	if (faults->open.count < MOST_OPEN_FAULTS && watch_thread(faults, look->tid, look->began) &&
	    wf_vec_push(mappings, '\0') &&
	    wf_vec_push(&faults->open,
			(struct open_fault){ look->tid, look->object.ip, look->began,
					     wf_clock_now(faults->clock), .mappings = *mappings }))
		*mappings = (struct wf_buffer){ 0 };
}

void wf_faults_note_run(struct wf_faults *faults, int32_t tid, uint64_t time)
{
	wf_vec_for_each(fault, &faults->open)
		if (fault->tid == tid && time > fault->began &&
		    (!fault->resumed || time < fault->resumed))
			fault->resumed = time;
}

/* The first sample after a wait is that of its own fault. */
static void read_samples(struct wf_faults *faults, struct faulting_thread *thread)
{
	struct ring *ring = &thread->ring;

	wf_ring_sync(ring);
	for (const struct perf_event_header *record; (record = wf_ring_at(ring, ring->tail));
	     ring->tail += record->size) {
		const struct fault_sample *sample = (const void *)record;
		bool is_sample = record->type == PERF_RECORD_SAMPLE;

		wf_vec_for_each(fault, &faults->open)
			if (fault->tid == thread->tid && !fault->address &&
			    (!is_sample || sample->time > fault->began))
				fault->address = is_sample && sample->ip == fault->ip
							 ? sample->address
							 : UINT64_MAX;
	}
	wf_ring_sync(ring);
}

static void tell(struct wf_faults *faults, struct open_fault *fault, struct wf_stage *next)
{
	char *rest = (char *)fault->mappings.items;
	struct wf_file_identity file;
	struct wf_mapping mapping;

	for (char *line; (line = strsep(&rest, "\n"));)
		if (wf_parse_any_mapping(line, &mapping, &file) &&
		    mapping.start <= fault->address && fault->address < mapping.end &&
		    *file.path == '/')
			next->take(next, WF_LANE_FAULTS,
				   &(struct wf_event){
					   .type = WF_EVENT_RESOURCE,
					   .time = fault->resumed - 1,
					   .cpu = WF_NO_CPU,
					   .tid = fault->tid,
					   .detail = WF_RESOURCE_MAPPED_FILE,
					   .other_name = wf_trace_name(faults->trace, file.path),
					   .more = { fault->resumed - 1 - fault->began } });
}

static int by_end(const void *left, const void *right)
{
	return WF_COMPARE(((const struct open_fault *)left)->resumed,
			  ((const struct open_fault *)right)->resumed);
}

void wf_faults_advance(struct wf_faults *faults, struct wf_progress *progress,
		       struct wf_stage *next)
{
	size_t kept = 0;

	wf_vec_for_each(thread, &faults->threads)
		read_samples(faults, thread);
	wf_vec_sort(&faults->open, by_end);
	wf_vec_for_each(fault, &faults->open) {
		bool has_ended = fault->resumed && fault->resumed <= progress->horizon;
		bool may_come = !fault->address && !faults->clock->stop &&
				progress->horizon - fault->resumed < PATIENCE;

		if (has_ended && may_come)
			progress->horizon = fault->resumed - 1;
		if (!has_ended || may_come) {
			faults->open.items[kept++] = *fault;
			continue;
		}
		if (fault->resumed > fault->seen)
			tell(faults, fault, next);
		wf_buffer_free(&fault->mappings);
	}
	faults->open.count = kept;
}

void wf_faults_free(struct wf_faults *faults)
{
	wf_vec_for_each(thread, &faults->threads)
		wf_ring_close(&thread->ring);
	wf_vec_for_each(fault, &faults->open)
		wf_buffer_free(&fault->mappings);
	wf_vec_free(&faults->threads);
	wf_vec_free(&faults->open);
}
#endif
