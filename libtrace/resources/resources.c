#include <wakeflame/kernel.h>

#include "resources.h"

struct wf_resources *wf_resources_new(struct wf_trace *trace, const struct wf_observer *observer,
				      const struct wf_summary *summary, uint32_t *last_thread_id)
{
	struct wf_resources *resources = wf_alloc(1, sizeof(*resources));

	if (!resources)
		return NULL;
	resources->trace = resources->work.trace = resources->quotas.trace = trace;
	resources->observer = observer;
	resources->summary = summary;
	resources->disks = (struct wf_disks){ trace, observer, .last_thread_id = last_thread_id };
	return resources;
}

void wf_resources_free(struct wf_resources *resources)
{
	if (!resources)
		return;
	wf_disks_free(&resources->disks);
	wf_work_forget(&resources->work);
	wf_quotas_free(&resources->quotas);
	wf_table_free(&resources->endpoints.labels);
	wf_trait_cache_free(&resources->traits);
	wf_vec_free(&resources->cpus);
	wf_table_free(&resources->labels);
	free(resources);
}

void wf_resources_empty_hands(struct wf_resources *resources, const struct wf_event *event)
{
	struct cpu_hands *hands = &resources->cpus.items[event->cpu];

	/* Only a hard interrupt returns to the work that it stopped. */
	if (event->type != WF_EVENT_SWITCH && event->detail != WF_HANDLER_SOFTIRQ)
		hands->of[WF_CONTEXT_HARDIRQ] = hands->of[WF_CONTEXT_UNKNOWN] =
			(struct wf_in_hand){ 0 };
	else
		*hands = (struct cpu_hands){ 0 };
}

static void follow_request(struct wf_resources *resources, const struct wf_event *event,
			   const struct wf_actor *actor, struct wf_in_hand *hand)
{
	const struct wf_worker *worker = wf_work_of(&resources->work, actor->thread);
	struct wf_submitter submitter = { 0 };

	if (!actor->in_interrupt)
		submitter = (struct wf_submitter){ actor->thread, .name = actor->name };
	if (!actor->in_interrupt && worker)
		submitter.deputy = worker->deputy;

	struct wf_disk *disk = wf_disks_follow(&resources->disks, event, &submitter);
	struct wf_conduct *conduct = actor->conduct;

	if (disk && event->type == WF_EVENT_BLOCK_DONE) {
		hand->disk = &disk->thread;
	} else if (disk && event->type == WF_EVENT_BLOCK_SUBMIT && !actor->in_interrupt) {
		conduct->used_several_disks |= conduct->disk && conduct->disk != &disk->thread;
		conduct->disk = &disk->thread;
	}
}

static void queue_work(struct wf_resources *resources, const struct wf_event *event,
		       const struct wf_actor *actor, const struct wf_in_hand *hand)
{
	struct wf_queuing queuing = { .time = event->time, .disk = hand->disk };

	if (!actor->in_interrupt) {
		queuing.thread = actor->thread;
		queuing.name = actor->name;
		queuing.deputy = wf_work_principal(&resources->work, actor->thread, actor->name);
	}
	wf_work_queue(&resources->work, event->value, &queuing);
}

/* A commit is for the thread that has just woken the journal's own from its rest. */
static void commit(struct wf_resources *resources, const struct wf_event *event,
		   const struct wf_actor *actor)
{
	const struct wf_waker *asker = &actor->last_wait->waker;

	wf_work_commit(&resources->work, actor->thread,
		       wf_disks_device_name(&resources->disks, event->other),
		       asker->thread && actor->last_wait->state == 'S'
			       ? wf_work_principal(&resources->work, asker->thread, asker->name)
			       : (struct wf_deputy){ 0 });
}

void wf_resources_record(struct wf_resources *resources, const struct wf_event *event,
			 const struct wf_actor *actor)
{
	struct cpu_hands *hands = wf_vec_slot(&resources->cpus, (size_t)event->cpu);

	if (!hands)
		return;

	struct wf_in_hand *hand = &hands->of[event->context];
	struct wf_work *work = &resources->work;

	hands->are_full = true;
	switch (event->type) {
	case WF_EVENT_BLOCK_SUBMIT:
	case WF_EVENT_BLOCK_ISSUE:
	case WF_EVENT_BLOCK_DONE:
		follow_request(resources, event, actor, hand);
		break;
	case WF_EVENT_WORK_QUEUED:
		queue_work(resources, event, actor, hand);
		break;
	case WF_EVENT_WORK_START:
		*hand = (struct wf_in_hand){ 0 };
		if (!actor->in_interrupt)
			wf_work_start(work, actor->thread, event);
		break;
	case WF_EVENT_JOURNAL_COMMIT:
		commit(resources, event, actor);
		break;
	case WF_EVENT_INODE_DIRTIED:
		wf_work_dirty_inode(work, wf_work_principal(work, actor->thread, actor->name),
				    event);
		break;
	case WF_EVENT_INODE_WRITEBACK:
		wf_work_write_inode(work, actor->thread, event->value);
		break;
	case WF_EVENT_DIRTY_PAUSE:
		actor->conduct->is_paused = true;
		break;
	case WF_EVENT_RECLAIM_START:
	case WF_EVENT_RECLAIM_END:
		actor->conduct->reclaims = event->type == WF_EVENT_RECLAIM_START;
		break;
	case WF_EVENT_TCP_SEGMENT:
		/* A second segment is of a packet that did not come over the loopback device. */
		if (hand->connection.ports)
			hand->packet = (struct wf_packet){ 0 };
		hand->connection = (struct wf_connection){ event->name, event->other_name,
							   (uint32_t)event->value };
		break;
	case WF_EVENT_PACKET_RECEIVED:
		*hand = (struct wf_in_hand){ .packet = wf_packets_receive(&resources->packets,
									  event) };
		break;
	default:
		wf_resources_annotation(resources, event);
		break;
	}
}

void wf_resources_annotation(struct wf_resources *resources, const struct wf_event *event)
{
	switch (event->type) {
	case WF_EVENT_DEVICE:
		wf_disks_name_device(&resources->disks, event);
		break;
	case WF_EVENT_TCP_LISTEN:
	case WF_EVENT_LISTENER:
		wf_endpoints_listen(&resources->endpoints, (uint16_t)event->other);
		break;
	case WF_EVENT_PACKET_SENT:
	case WF_EVENT_LATE_PACKET:
		wf_packets_send(&resources->packets, event);
		break;
	case WF_EVENT_THROTTLED:
	case WF_EVENT_MEMORY_HIGH:
	case WF_EVENT_REFILL:
	case WF_EVENT_QUOTA_TIMER:
		wf_quotas_event(&resources->quotas, event);
		break;
	case WF_EVENT_GAP_START:
		wf_disks_settle(&resources->disks, event->time);
		wf_work_forget(&resources->work);
		memset(&resources->packets, 0, sizeof(resources->packets));
		resources->cpus.count = 0;
		break;
	default:
		break;
	}
}

static void came_from_disk(const struct wf_resources *resources, const struct wf_thread *disk,
			   struct wf_waker *waker)
{
	waker->resource_kind = WF_RESOURCE_DISK;
	waker->resource = disk->name;
	/* With --only, most of what the disk did is not in the trace. */
	if (resources->summary->target_only)
		return;
	waker->origin = disk;
	waker->handed_over = UINT64_MAX;
}

static void explain_worker(const struct wf_resources *resources, uint32_t traits,
			   struct wf_waker *waker)
{
	const struct wf_worker *worker = wf_work_of(&resources->work, waker->thread);

	if (!worker || !worker->deputy.work)
		return;
	if (worker->item.disk && ((traits & WF_TRAIT_ENDS_IO) || !worker->item.thread)) {
		came_from_disk(resources, worker->item.disk, waker);
		return;
	}
	waker->resource_kind = WF_RESOURCE_WORK;
	waker->resource = worker->deputy.work;
	if (worker->item.thread == waker->thread)
		return;
	waker->origin = worker->item.thread;
	waker->origin_name = worker->item.name;
	waker->handed_over = worker->item.time;
}

/*
 * A stack shows what a waking is a part of. Without one, it is a part of the latest event's work.
 */
static bool may_show(uint32_t traits, uint32_t wanted, uint32_t unwanted)
{
	return !(traits & WF_TRAIT_NAMED) || ((traits & wanted) && !(traits & unwanted));
}

struct wf_packet wf_resources_explain(struct wf_resources *resources, const struct wf_event *waking,
				      struct wf_waker *waker)
{
	static const struct wf_in_hand nothing;
	const struct cpu_hands *hands = (size_t)waking->cpu < resources->cpus.count
						? &resources->cpus.items[waking->cpu]
						: NULL;
	const struct wf_in_hand *hand =
		hands && hands->are_full ? &hands->of[waking->context] : &nothing;

	if (hand == &nothing && !(waker->thread && waker->thread->kernel))
		return nothing.packet;

	uint32_t traits = wf_stack_traits(&resources->traits, resources->trace, waker->stack);
	/* A thread goes on to other things after such work, and no event says when. */
	bool is_sure = (traits & WF_TRAIT_NAMED) || waking->context != WF_CONTEXT_TASK;

	if (hand->disk && is_sure && may_show(traits, WF_TRAIT_ENDS_REQUEST, 0)) {
		came_from_disk(resources, hand->disk, waker);
	} else if (hand->connection.ports && is_sure &&
		   may_show(traits, WF_TRAIT_TAKES_SEGMENT, WF_TRAIT_HANDSHAKE)) {
		waker->resource_kind = WF_RESOURCE_TCP;
		waker->connection_end = wf_endpoints_end(&resources->endpoints, WF_RESOURCE_TCP,
							 hand->connection.ports);
		waker->resource = wf_endpoints_label(&resources->endpoints, resources->trace,
						     WF_RESOURCE_TCP, hand->connection);
	} else if (waker->thread) {
		explain_worker(resources, traits, waker);
	}
	return hand->packet;
}
