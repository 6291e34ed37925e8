/* Gives a wait its labels. Each needs evidence about that very wait, which its stack must fit. */
#include <inttypes.h>

#include "resources.h"

#define ANY_SOCKET (WF_TRAIT_SOCKET | WF_TRAIT_TCP | WF_TRAIT_UDP | WF_TRAIT_UNIX)
#define NOT_ON_A_FILE \
	(ANY_SOCKET | WF_TRAIT_PIPE | WF_TRAIT_NAMELESS | WF_TRAIT_FAULT | WF_TRAIT_FUTEX)

static const char futex_word[] = "futex";

static wf_name spell(struct wf_resources *resources, const struct label_key *key)
{
	struct wf_trace *trace = resources->trace;
	wf_name name = (wf_name)key->name;

	if (key->word == futex_word && !name)
		return wf_trace_format_name(trace, "[futex %#" PRIx64 "]", key->number);
	if (key->word == futex_word && resources->observer->demangle)
		name = resources->observer->demangle(trace, name);
	if (key->number)
		return wf_trace_format_name(trace, "[%s %s+%#" PRIx64 "]", key->word,
					    wf_trace_text(trace, name), key->number);
	return wf_trace_format_name(trace, "[%s%s%s]", key->word, name ? " " : "",
				    wf_trace_text(trace, name));
}

static wf_name label(struct wf_resources *resources, const char *word, wf_name name,
		     uint64_t number)
{
	struct label_key key = { number, word, name };
	struct label_row *row = wf_table_put(&resources->labels, &key);

	if (row && !row->label)
		row->label = spell(resources, &key);
	return row ? row->label : 0;
}

static bool fits(uint32_t traits, uint32_t wanted)
{
	return !(traits & WF_TRAIT_NAMED) ||
	       ((traits & (wanted | WF_TRAIT_POLL)) && !(traits & WF_TRAIT_FAULT));
}

static wf_name label_of_object(struct wf_resources *resources, const struct wf_object *object,
			       uint32_t traits)
{
	bool is_unknown = !(traits & WF_TRAIT_NAMED);

	switch (object->kind) {
	case WF_RESOURCE_FILE:
		/* Without a stack, a wait for a lock cannot be told from one for the file. */
		if (is_unknown || (traits & NOT_ON_A_FILE))
			return 0;
		return label(resources, traits & WF_TRAIT_FILE_LOCK ? "lock" : "file", object->name,
			     0);
	case WF_RESOURCE_MAPPED_FILE:
		return traits & WF_TRAIT_FILE_FAULT ? label(resources, "file", object->name, 0) : 0;
	case WF_RESOURCE_FUTEX:
		return is_unknown || wf_traits_are_of_futex(traits)
			       ? label(resources, futex_word, object->name, object->number)
			       : 0;
	case WF_RESOURCE_UNIX:
		return fits(traits, WF_TRAIT_UNIX) ? label(resources, "unix", object->name, 0) : 0;
	case WF_RESOURCE_TCP:
	case WF_RESOURCE_UDP:
		if (!fits(traits, object->kind == WF_RESOURCE_TCP ? WF_TRAIT_TCP : WF_TRAIT_UDP))
			return 0;
		return wf_endpoints_label(&resources->endpoints, resources->trace, object->kind,
					  (struct wf_connection){ object->local, object->name,
								  (uint32_t)object->number });
	default:
		return 0;
	}
}

static wf_name label_of_call(struct wf_resources *resources, const struct wf_thread *thread,
			     const struct wf_object *object, const struct wf_wait *wait,
			     uint32_t traits)
{
	const struct wf_worker *worker =
		thread->kernel ? wf_work_of(&resources->work, thread) : NULL;

	if (worker)
		return worker->deputy.work;
	if (wait->waker.resource_kind == WF_RESOURCE_TCP)
		return wait->waker.resource;
	if ((traits & (WF_TRAIT_PIPE | WF_TRAIT_FAULT)) == WF_TRAIT_PIPE)
		return label(resources, "pipe", 0, 0);
	return label_of_object(resources, object, traits);
}

enum wf_connection_end wf_object_end(const struct wf_endpoints *endpoints,
				     const struct wf_object *object)
{
	if (object->kind == WF_RESOURCE_TCP || object->kind == WF_RESOURCE_UDP)
		return wf_endpoints_end(endpoints, object->kind, (uint32_t)object->number);
	return object->kind == WF_RESOURCE_UNIX && object->number <= WF_END_ASKS ? object->number
										 : WF_END_UNKNOWN;
}

static enum wf_connection_end connection_end(const struct wf_resources *resources,
					     const struct wf_object *object,
					     const struct wf_wait *wait)
{
	if (!wait->resource || wait->waker.resource_kind == WF_RESOURCE_TCP)
		return wait->waker.connection_end;
	return wf_object_end(&resources->endpoints, object);
}

/* With --only a request's end is seldom seen. The waker's stack still shows that it was one. */
static wf_name own_disk(struct wf_resources *resources, const struct wf_conduct *conduct,
			const struct wf_wait *wait)
{
	if (!resources->summary->target_only || !conduct->disk || conduct->used_several_disks)
		return 0;
	return wf_stack_traits(&resources->traits, resources->trace, wait->waker.stack) &
			       (WF_TRAIT_ENDS_REQUEST | WF_TRAIT_ENDS_IO)
		       ? conduct->disk->name
		       : 0;
}

static wf_name label_of_stall(struct wf_resources *resources, const struct wf_thread *thread,
			      const struct wf_conduct *conduct, const struct wf_wait *wait,
			      uint32_t traits)
{
	const struct wf_waker *waker = &wait->waker;
	bool is_unknown = !(traits & WF_TRAIT_NAMED);
	wf_name journal = waker->thread && (is_unknown ? wait->state == 'D' && waker->thread->kernel
						       : traits & WF_TRAIT_JOURNAL)
				  ? wf_work_journal_of(&resources->work, waker)
				  : 0;

	if (traits & WF_TRAIT_MEMORY_HIGH)
		return wf_quotas_memory_label(&resources->quotas, thread->cgroup, wait->start);
	if (is_unknown ? conduct->reclaims : traits & WF_TRAIT_RECLAIM)
		return label(resources, "reclaim", 0, 0);
	if (is_unknown ? conduct->is_paused : traits & WF_TRAIT_DIRTY_PAGES)
		return label(resources, "dirty pages", 0, 0);
	if (journal)
		return journal;
	if (waker->resource && waker->resource_kind != WF_RESOURCE_TCP)
		return waker->resource;
	return traits & WF_TRAIT_IO ? own_disk(resources, conduct, wait) : 0;
}

void wf_resources_label(struct wf_resources *resources, const struct wf_thread *thread,
			const struct wf_object *object, struct wf_conduct *conduct,
			struct wf_wait *wait)
{
	if (wait->state == 'R')
		return;
	/* A kernel thread at rest waits for nothing in particular. */
	if (thread->kernel && (wait->state == 'I' || wait->state == 'S')) {
		wait->waker.origin = NULL;
		wait->waker.resource = 0;
		wf_work_rest(&resources->work, thread);
		return;
	}

	uint32_t traits = wf_stack_traits(&resources->traits, resources->trace, wait->stack);

	if (traits & ~WF_TRAIT_NAMED || !traits || wait->waker.resource || thread->kernel) {
		wait->resource = label_of_call(resources, thread, object, wait, traits);
		wait->stall = label_of_stall(resources, thread, conduct, wait, traits);
		wait->connection_end = connection_end(resources, object, wait);
	}
	*conduct = traits & WF_TRAIT_IO ? *conduct
					: (struct wf_conduct){ .reclaims = conduct->reclaims };
	conduct->is_paused = false;
}
