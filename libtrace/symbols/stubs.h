#ifndef WF_STUBS_H
#define WF_STUBS_H

#include <wakeflame/base.h>

/*
 * What an entry stub calls its interrupt, in `*length` bytes; or NULL. See wf_kernel_stub_name().
 */
const char *wf_kernel_stub_interrupt(const char *stub, size_t *length, bool *shared);

#endif
