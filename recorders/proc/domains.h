/* The guests that this machine is the host of. */
#ifndef WF_PROC_DOMAINS_H
#define WF_PROC_DOMAINS_H

#include <wakeflame/bytes.h>

struct wf_domain {
	int32_t id;  /* Xen's, or 0 */
	int32_t pid; /* of its QEMU, or 0 */
	char name[64];
};

typedef void (*wf_domain_visitor)(void *context, const struct wf_domain *domain);

/* False if xenstore does not answer, which takes a while to find out. */
bool wf_xen_domains_walk(wf_domain_visitor visit, void *context);
void wf_qemu_domains_walk(wf_domain_visitor visit, void *context);
/* Fills in what the arguments of a QEMU say. Each of them ends with a NUL. */
void wf_parse_qemu_arguments(struct wf_cursor words, struct wf_domain *domain);

#endif
