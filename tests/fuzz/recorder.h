#ifndef WF_FUZZ_RECORDER_H
#define WF_FUZZ_RECORDER_H

#include <stddef.h>
#include <stdint.h>

void read_proc_text(const uint8_t *data, size_t size);
void read_kernel_core(const char *path, const uint8_t *data, size_t size);
void read_user_stack(const uint8_t *data, size_t size);
void read_perf_record(const uint8_t *data, size_t size);

#endif
