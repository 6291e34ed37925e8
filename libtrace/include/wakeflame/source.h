/* The bytes of an input: a file or a pipe. */
#ifndef WAKEFLAME_SOURCE_H
#define WAKEFLAME_SOURCE_H

#include <wakeflame/bytes.h>

#define WF_MAX_EXPANSION 1000
#define WF_FREE_EXPANSION (16U << 20)

/* WF_ERR_LIMIT if so few bytes have unpacked to so many that the input cannot be a real one. */
WF_MUST_CHECK struct wf_error *wf_check_expansion(uint64_t packed, uint64_t unpacked);

struct wf_source;

/* Told how much has been read. `total` is 0 when it is not known. */
typedef void (*wf_progress_fn)(void *context, uint64_t done, uint64_t total);

/*
 * "-" is standard input. Compressed data is unpacked as it is read, and UTF-16 with a byte-order
 * mark becomes UTF-8. The caller closes `*source` even after an error.
 */
WF_MUST_CHECK struct wf_error *wf_source_open(const char *path, struct wf_source **source);
void wf_source_close(struct wf_source *source);
void wf_source_on_progress(struct wf_source *source, wf_progress_fn progress, void *context);

/*
 * For a path that a trace or another process has named: opens it for reading only if it is a
 * regular file that is not empty. `flags` may be O_NOFOLLOW. Otherwise -1.
 */
int wf_open_regular(const char *path, int flags);

#define WF_SOURCE_HEAD (64U << 10)

/* The first WF_SOURCE_HEAD bytes, or all of a shorter input. Reading does not change it. */
struct wf_cursor wf_source_head(const struct wf_source *source);

/* Damaged compressed data reads as an early end of the input. This returns the cause, if so. */
WF_MUST_CHECK struct wf_error *wf_source_damage(const struct wf_source *source);

/* Reads on. `*got` is less than `size` only at the end. */
WF_MUST_CHECK struct wf_error *wf_source_read(struct wf_source *source, void *data, size_t size,
					      size_t *got);

/* Allows wf_source_read_at() for all that is still unread, by copying a stream to a file. */
WF_MUST_CHECK struct wf_error *wf_source_seekable(struct wf_source *source, uint64_t *size);
/* WF_ERR_DAMAGED if the input ends too soon. */
WF_MUST_CHECK struct wf_error *wf_source_read_at(struct wf_source *source, uint64_t offset,
						 void *data, size_t size);

#endif
