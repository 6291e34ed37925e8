/* Our own tracefs instances. Removing one undoes everything that was set in it. */
#ifndef WF_TRACEFS_INSTANCE_H
#define WF_TRACEFS_INSTANCE_H

#include <tracefs.h>

#include <wakeflame/trace.h>

/* Finds tracefs, mounting it, /proc and /sys if need be; `mounted` gets a note for each. */
WF_MUST_CHECK struct wf_error *wf_tracefs_prepare(struct wf_notes *mounted);

/* Removes the instances and kprobes of recorders that have died, and says which in `removed`. */
WF_MUST_CHECK struct wf_error *wf_instances_remove_stale(struct wf_notes *removed);

/* Writes a marker into every recording that is running. */
WF_MUST_CHECK struct wf_error *wf_instances_mark(const char *text);

struct wf_instance_name {
	char text[48];
};

/* A name that no other recorder has, in any pid namespace. */
struct wf_instance_name wf_instance_new_name(void);
/* The part of that which tells recorders apart. */
uint32_t wf_instance_number(const char *name);
/* The name of the second instance that goes with it. */
struct wf_instance_name wf_instance_companion_name(struct wf_instance_name name);
/*
 * Tells other recorders that the instances of this name are not stale, even just before they are
 * claimed and just after. That lasts until the descriptor is closed. -1 if it cannot be done.
 */
int wf_instance_lock_name(struct wf_instance_name name);
/* 1 if this removed it, and 0 if it was gone; otherwise -1 and errno, which is EBUSY while it is in
 * use. */
int wf_instance_remove(const char *name);

/* All zeros is no instance. */
struct wf_instance {
	struct tracefs_instance *handle;
	/* An open file marks it as in use. Closing this one, as death does, also stops it. */
	int claim;
};

/* Stopped, on the mono clock, with every option that matters set. */
WF_MUST_CHECK struct wf_error *wf_instance_create(struct wf_instance *instance, const char *name);
WF_MUST_CHECK struct wf_error *wf_instance_destroy(struct wf_instance *instance);

/* Appends, since truncating some files resets them. The error has the kernel's explanation. */
WF_MUST_CHECK struct wf_error *wf_instance_write(const struct wf_instance *instance,
						 const char *file, const char *text);
WF_MUST_CHECK struct wf_error *wf_instance_write_event(const struct wf_instance *instance,
						       const char *system, const char *event,
						       const char *file, const char *text);

#endif
