#ifndef WF_FUZZ_DEBUGINFO_H
#define WF_FUZZ_DEBUGINFO_H

#include <stddef.h>
#include <stdint.h>

void read_debug_file(int fd);
void read_mangled_name(const uint8_t *data, size_t size);

#endif
