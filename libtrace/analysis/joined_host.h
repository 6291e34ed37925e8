/* Reads a host's files, and joins a guest's trace to them. */
#ifndef WF_JOINED_HOST_H
#define WF_JOINED_HOST_H

#include "libtrace/machines/pair.h"
#include "registry.h"

struct wf_host_files {
	const char *recording;
	const char *xentrace; /* may be NULL */
	const char *domain;   /* the guest's name or number; NULL to go by the evidence */
};

struct wf_joined_host {
	struct wf_host_machine machine;
	struct wf_pair pair;
};

/* The guest's trace at `path` is read for a first time. Close the result after a failure too. */
WF_MUST_CHECK struct wf_error *wf_joined_host_open(const struct wf_plugins *plugins,
						   const struct wf_host_files *files,
						   const char *path,
						   struct wf_joined_host **result);
void wf_joined_host_close(struct wf_joined_host *host);

#endif
