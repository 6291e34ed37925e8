/* The perf-PID.map in which a JIT compiler names its code: lines of "START SIZE name". */
#ifndef WAKEFLAME_PERF_MAP_H
#define WAKEFLAME_PERF_MAP_H

#include "libtrace/elf/binary.h"

struct wf_perf_map;

/* Takes over `fd`. NULL without memory. */
struct wf_perf_map *wf_perf_map_new(int fd);
void wf_perf_map_free(struct wf_perf_map *map);
/* Reads the lines that were added since the last call. False if there are none. */
bool wf_perf_map_update(struct wf_perf_map *map);
/* Of several lines that hold the address, the last counts. */
bool wf_perf_map_function(const struct wf_perf_map *map, uint64_t address,
			  struct wf_function_name *name);

#endif
