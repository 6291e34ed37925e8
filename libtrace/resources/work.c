#include "work.h"

#define JOURNAL_PREFIX "jbd2/"

struct wf_deputy wf_work_principal(const struct wf_work *work, const struct wf_thread *thread,
				   wf_name name)
{
	const struct wf_worker *worker = wf_work_of(work, thread);

	if (worker)
		return worker->deputy;
	return thread->kernel || thread->idle ? (struct wf_deputy){ 0 }
					      : (struct wf_deputy){ thread, name, 0 };
}

void wf_work_queue(struct wf_work *work, uint64_t item, const struct wf_queuing *queuing)
{
	struct item_row *row = wf_table_put(&work->items, &item);

	if (row)
		row->queuing = *queuing;
}

void wf_work_start(struct wf_work *work, const struct wf_thread *thread,
		   const struct wf_event *event)
{
	const char *function = wf_trace_text(work->trace, event->other_name);
	struct wf_worker *worker = wf_table_put(&work->workers, &thread->id);
	struct item_row *row = wf_table_get(&work->items, &event->value);
	wf_name *label = wf_vec_slot(&work->labels, event->other_name);

	/* flush_work() waits for the item before this one, which only reports that it is over. */
	if (!worker || !label || wf_starts_with(function, "wq_barrier_func"))
		return;
	if (!*label)
		*label = wf_trace_format_name(work->trace, "[work %s]", function);
	worker->item = row ? row->queuing : (struct wf_queuing){ 0 };
	worker->deputy = worker->item.deputy;
	worker->deputy.work = *label;
	if (row)
		row->queuing = (struct wf_queuing){ 0 };
}

void wf_work_rest(struct wf_work *work, const struct wf_thread *thread)
{
	struct wf_worker *worker = wf_work_of(work, thread);

	if (worker)
		*worker = (struct wf_worker){ worker->key, .journal = worker->journal };
}

/* Writeback's event does not name the file system, so a number that two of them use is nobody's. */
void wf_work_dirty_inode(struct wf_work *work, struct wf_deputy dirtier,
			 const struct wf_event *event)
{
	struct inode_row *row = wf_table_put(&work->inodes, &event->value);

	if (!row)
		return;
	row->device = !row->device || row->device == event->other ? event->other : -1;
	row->dirtier = row->device == event->other ? dirtier : (struct wf_deputy){ 0 };
}

void wf_work_write_inode(struct wf_work *work, const struct wf_thread *thread, uint64_t inode)
{
	struct wf_worker *worker = wf_work_of(work, thread);
	const struct inode_row *row = wf_table_get(&work->inodes, &inode);

	if (!worker)
		return;

	wf_name label = worker->deputy.work;

	worker->deputy = row && row->dirtier.principal ? row->dirtier : worker->item.deputy;
	worker->deputy.work = label;
}

void wf_work_commit(struct wf_work *work, const struct wf_thread *thread, wf_name device,
		    struct wf_deputy asker)
{
	struct wf_worker *worker = wf_table_put(&work->workers, &thread->id);

	if (!worker)
		return;
	worker->deputy = (struct wf_deputy){ asker.principal, asker.principal_name, 0 };
	if (!worker->journal)
		worker->journal = wf_trace_format_name(work->trace, "[journal %s]",
						       wf_trace_text(work->trace, device));
}

/* Its thread is called "jbd2/DEVICE-INODE", unless that is too long to be whole. */
wf_name wf_work_journal_of(const struct wf_work *work, const struct wf_waker *waker)
{
	const char *name = wf_trace_text(work->trace, waker->name), *dash = strrchr(name, '-');
	const struct wf_worker *worker = wf_work_of(work, waker->thread);

	if (!wf_starts_with(name, JOURNAL_PREFIX) || !dash)
		return worker ? worker->journal : 0;
	name += strlen(JOURNAL_PREFIX);
	return wf_trace_format_name(work->trace, "[journal %.*s]", (int)(dash - name), name);
}

void wf_work_forget(struct wf_work *work)
{
	wf_table_free(&work->workers);
	wf_table_free(&work->items);
	wf_table_free(&work->inodes);
	wf_vec_free(&work->labels);
}
