#ifndef WF_FUZZ_JIT_MAP_H
#define WF_FUZZ_JIT_MAP_H

#include <stddef.h>
#include <stdint.h>

/* `fd` is a file that may be overwritten. */
void follow_jit_map(int fd, const uint8_t *data, size_t size);

#endif
