/*
 * Relates dom0's clock to the TSC, which xentrace uses. Xen sets the rate of each CPU's clock once
 * a second. If it is disturbed at that, the clocks of all domains are milliseconds out for a while.
 */
#ifndef WF_MACHINES_DOM0_CLOCK_H
#define WF_MACHINES_DOM0_CLOCK_H

#include "host_machine.h"

/* These need two links. This one leaves as many, and takes the others' times for unsteady. */
void wf_drop_stray_links(struct wf_host_machine *host);
/* Less than 0 and far more than the end are possible, so it is no whole number. */
double wf_time_of_cycles(const struct wf_host_machine *host, uint64_t cycles);

/*
 * Once the vCPUs are known: dom0 can switch threads only while Xen runs it, so its clock is
 * unsteady where it seems to do otherwise. False if that is nearly always.
 */
bool wf_compare_dom0_with_xen(struct wf_host_machine *host);

#endif
