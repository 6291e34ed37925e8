/*
 * The perf-PID.map in which a JIT compiler names its code: lines of "START SIZE name". An address
 * can go to several functions over time. Lines have no times, so the reader says when each came.
 */
#ifndef WAKEFLAME_PERF_MAP_H
#define WAKEFLAME_PERF_MAP_H

#include "libtrace/elf/binary.h"

struct wf_perf_map;

struct wf_map_answer {
	enum {
		WF_MAP_SILENT,
		WF_MAP_NAMES,
		WF_MAP_UNSURE, /* lines with different names may have held the address then */
	} kind;
	uint32_t line, name_hash;
};

/* Takes over `fd`. NULL without memory. */
struct wf_perf_map *wf_perf_map_new(int fd);
void wf_perf_map_free(struct wf_perf_map *map);
int wf_perf_map_fd(const struct wf_perf_map *map);

/* Reads the lines that were added since the last call. False if there are none. */
bool wf_perf_map_update(struct wf_perf_map *map);
/* Whether the last update read a single line, with which a file of `size` bytes ends. */
bool wf_perf_map_gained_one_line(const struct wf_perf_map *map, uint64_t size);
/* The lines of the last update were written between these times. Until told, any time is open. */
void wf_perf_map_date(struct wf_perf_map *map, uint64_t after, uint64_t by);
/* Whether lines that were read are no longer in the file. Such a map must be read anew. */
bool wf_perf_map_is_rewritten(struct wf_perf_map *map);

/* Two times with the same version get the same answers, unless that is WF_MAP_SILENT. */
uint32_t wf_perf_map_version(const struct wf_perf_map *map, uint64_t time);
struct wf_map_answer wf_perf_map_find(const struct wf_perf_map *map, uint64_t address,
				      uint64_t time);
/* Names stay in the file. False if there is none, or if the file no longer has that line. */
bool wf_perf_map_name(const struct wf_perf_map *map, struct wf_map_answer answer,
		      struct wf_function_name *name);
/* For a map without dates: the name on which all lines that hold the address agree. */
bool wf_perf_map_function(const struct wf_perf_map *map, uint64_t address,
			  struct wf_function_name *name);

#endif
