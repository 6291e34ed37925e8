/* Follows what kernel threads do for others: work items, writeback and a journal's commits. */
#ifndef WF_RESOURCES_WORK_H
#define WF_RESOURCES_WORK_H

#include <wakeflame/timeline.h>

/* How a work item came to be queued. */
struct wf_queuing {
	const struct wf_thread *thread; /* NULL if an interrupt did it, or it is not known */
	wf_name name;
	uint64_t time;
	struct wf_deputy deputy;
	const struct wf_thread *disk; /* whose completion queued it, or NULL */
};

/* What one kernel thread is doing. */
struct wf_worker {
	uint32_t key; /* its thread's id */
	struct wf_queuing item;
	struct wf_deputy deputy;
	wf_name journal; /* the label of the one that it commits */
};

struct item_row {
	uint64_t key;
	struct wf_queuing queuing;
};

struct inode_row {
	uint64_t key;
	int32_t device;
	struct wf_deputy dirtier;
};

/* Set `trace`, and leave the rest zero. */
struct wf_work {
	struct wf_trace *trace;
	WF_TABLE(struct wf_worker) workers;
	WF_TABLE(struct item_row) items;
	WF_TABLE(struct inode_row) inodes;
	WF_VEC(wf_name) labels; /* by function */
};

static inline struct wf_worker *wf_work_of(const struct wf_work *work,
					   const struct wf_thread *thread)
{
	return wf_table_get(&work->workers, &thread->id);
}

/* Who answers for what this thread does: a user thread for itself. */
struct wf_deputy wf_work_principal(const struct wf_work *work, const struct wf_thread *thread,
				   wf_name name);
void wf_work_queue(struct wf_work *work, uint64_t item, const struct wf_queuing *queuing);
void wf_work_start(struct wf_work *work, const struct wf_thread *worker,
		   const struct wf_event *event);
void wf_work_rest(struct wf_work *work, const struct wf_thread *worker);
void wf_work_dirty_inode(struct wf_work *work, struct wf_deputy dirtier,
			 const struct wf_event *event);
void wf_work_write_inode(struct wf_work *work, const struct wf_thread *worker, uint64_t inode);
void wf_work_commit(struct wf_work *work, const struct wf_thread *worker, wf_name device,
		    struct wf_deputy asker);
/* The label of the journal that a waker commits, or 0. */
wf_name wf_work_journal_of(const struct wf_work *work, const struct wf_waker *waker);
/* For a gap, in which any of it may have changed. */
void wf_work_forget(struct wf_work *work);

#endif
