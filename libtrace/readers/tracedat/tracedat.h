/* trace-cmd's trace.dat, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe it. */
#ifndef WF_TRACEDAT_H
#define WF_TRACEDAT_H

#include <zstd.h>

#include "libtrace/readers/formats.h"
#include <wakeflame/plugin.h>

#define DAT_MAGIC_SIZE 10
#define DAT_MAX_SECTION (256U << 20)
#define DAT_NAME_SIZE 64

enum dat_compression {
	DAT_PLAIN,
	DAT_ZSTD,
	DAT_ZLIB,
};

struct dat_instance {
	char name[DAT_NAME_SIZE], clock[DAT_NAME_SIZE];
	uint32_t page_size;
	bool compressed;
};

/* Where one CPU's pages of one instance are, and how far they have been read. */
struct dat_extent {
	uint32_t instance;
	int32_t cpu;
	uint64_t start, end;

	uint64_t next; /* the file offset after `pages` */
	uint64_t pages_offset;
	uint32_t chunks_left;
	struct wf_buffer pages;
	size_t pages_used;
	bool ended;

	uint64_t page_offset;	    /* of the page last returned, or of its compressed chunk */
	uint64_t page_time;	    /* the timestamp of the last good page */
	struct wf_buffer last_page; /* a copy of the last of `pages`, while the next are read */
	struct wf_error *deferred;  /* from reading those; it is returned after that page */
};

struct dat_statistics {
	char instance[DAT_NAME_SIZE];
	int32_t cpu;
	char *text;
};

/* From this time on a guest's clock, its host's reads time * scale + offset. */
struct dat_correction {
	uint64_t time, offset, scale, fraction_bits;
};

struct dat_corrections {
	struct dat_correction *items;
	size_t count, capacity;
};

/* Applied in this order. */
struct dat_clock {
	WF_VEC(struct dat_corrections) cpus;
	bool interpolates;
	uint32_t multiplier, shift;
	uint64_t offset;
};

struct dat_file {
	struct wf_source *source;
	struct wf_trace *trace;
	const char *chosen; /* the tracepoint that --event names, or NULL */
	uint64_t size;
	bool big_endian;
	uint32_t page_size;
	enum dat_compression compression;
	ZSTD_DCtx *zstd;
	struct wf_buffer packed;
	uint64_t packed_bytes, unpacked_bytes; /* so far */

	struct wf_kallsyms kallsyms;
	struct wf_ftrace *ftrace;
	char *thread_names; /* the text of saved_cmdlines */
	char clock[DAT_NAME_SIZE];
	struct dat_clock conversion;
	char *last_boot; /* "INSTANCE:" and its last_boot_info, if its events survived a reboot */
	WF_VEC(struct dat_instance) instances;
	WF_VEC(struct dat_extent) extents;
	WF_VEC(struct dat_statistics) statistics;
	char statistics_instance[DAT_NAME_SIZE];
};

/* layout.c: finds the parts of the file */
WF_MUST_CHECK struct wf_error *dat_read_layout(struct dat_file *file);

/* metadata.c: parses those parts. With a NULL file these only move the cursor. */
WF_MUST_CHECK struct wf_error *dat_parse_headers(struct dat_file *file, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_ftrace_formats(struct dat_file *file,
							struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_event_formats(struct dat_file *file, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_kallsyms(struct dat_file *file, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_printk(struct dat_file *file, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_thread_names(struct dat_file *file, struct wf_cursor *in);
WF_MUST_CHECK struct wf_error *dat_parse_option(struct dat_file *file, unsigned int id,
						struct wf_cursor data);
/* Copies the bracketed word of a trace_clock file. */
void dat_parse_clock(struct wf_cursor text, char clock[DAT_NAME_SIZE]);

/* clock.c */
WF_MUST_CHECK struct wf_error *dat_parse_time_shift(struct dat_clock *clock, struct wf_cursor in);
/* Refuses a clock whose unit is not known. */
WF_MUST_CHECK struct wf_error *dat_choose_clock(struct dat_clock *clock, const char *name);
uint64_t dat_nanoseconds(const struct dat_clock *clock, int32_t cpu, uint64_t time);
void dat_clock_free(struct dat_clock *clock);

/* blocks.c: reads and decompresses */
WF_MUST_CHECK struct wf_error *dat_read(struct dat_file *file, uint64_t offset, uint64_t size,
					struct wf_buffer *buffer, struct wf_cursor *cursor);
/* Reads the compressed block at `*offset`, and moves the offset past it if its size is sound. */
WF_MUST_CHECK struct wf_error *dat_read_packed(struct dat_file *file, uint64_t *offset,
					       struct wf_buffer *buffer, struct wf_cursor *cursor);
void dat_rewind(struct dat_extent *extent);
void dat_extent_free(struct dat_extent *extent);
/* `*page` is NULL at the end. After WF_ERR_DAMAGED some pages are missing, but it can go on. */
WF_MUST_CHECK struct wf_error *dat_next_page(struct dat_file *file, struct dat_extent *extent,
					     const uint8_t **page);

/* events.c */
WF_MUST_CHECK struct wf_error *dat_send_events(struct dat_file *file,
					       const struct wf_event_sink *sink);

#endif
