/*
 * Each burst of a guest's events lies within a time in which its vCPU ran, and each of its requests
 * lasts longer than the host's for the same sector. So each is a clue to the offset of the clocks:
 * what must be added to the guest's to get the host's.
 */
#ifndef WF_MACHINES_CLUES_H
#define WF_MACHINES_CLUES_H

#include "guest.h"
#include "host_machine.h"

/* The clocks may drift apart by this part of the time. That is six times what NTP may slew. */
#define WF_DRIFT_DIVISOR 333

#define WF_OF_REQUEST (-1)

struct wf_clue {
	int64_t start, end;
	int64_t pause; /* since its vCPU's last burst, or since the last request began */
	uint64_t sector;
	int32_t vcpu; /* or WF_OF_REQUEST */
	int32_t disk; /* the guest's */
};

struct wf_offsets {
	int64_t low, high;
};

/* A request that a host's thread made for a domain. */
struct wf_visit {
	int32_t domain;
	const struct wf_request *request;
};

/* Set the first member, and leave the rest zero. */
struct wf_clues {
	const struct wf_host_machine *host;
	WF_VEC(struct wf_clue) list;	/* by start */
	WF_VEC(struct wf_visit) visits; /* by domain, sector and start */
};

void wf_clues_gather(struct wf_clues *clues, const struct wf_guest *guest);
void wf_clues_free(struct wf_clues *clues);

enum wf_verdict {
	WF_SAYS_NOTHING,
	WF_FITS,
	WF_CONTRADICTS,
};

struct wf_fit {
	enum wf_verdict verdict;
	struct wf_offsets offsets; /* at the clue's start, with which it fits */
	int64_t spacing;	   /* how far apart such offsets are by chance; 0 if several fit */
	size_t index;		   /* of the stay or the visit that it fits, or that is nearest */
};

struct wf_fit wf_try_clue(const struct wf_clues *clues, const struct wf_clue *clue, int32_t domain,
			  struct wf_offsets known);

/* Gives every way in which a clue could fit, whatever the offset is. Stops if `take` is false. */
void wf_guess_from_clue(const struct wf_clues *clues, const struct wf_clue *clue, int32_t domain,
			bool is_any_absence_enough,
			bool (*take)(void *context, struct wf_offsets offsets), void *context);

#endif
