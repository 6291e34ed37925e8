/*
 * libarchive is loaded when an input first needs it. Linking it would also load libxml2, ICU and
 * libstdc++ in every run, which adds a fifth to the memory of an ordinary analysis.
 */
#ifndef WF_BASE_LIBARCHIVE_H
#define WF_BASE_LIBARCHIVE_H

#include <archive.h>
#include <archive_entry.h>

#include <wakeflame/error.h>

/* clang-format off */
#define WF_LIBARCHIVE_FUNCTIONS(each)			\
	each(entry_filetype)				\
	each(entry_is_encrypted)			\
	each(errno)					\
	each(error_string)				\
	each(filter_bytes)				\
	each(read_append_filter)			\
	each(read_data_block)				\
	each(read_free)					\
	each(read_new)					\
	each(read_next_header)				\
	each(read_open)					\
	each(read_set_options)				\
	each(read_set_seek_callback)			\
	each(read_support_filter_bzip2)			\
	each(read_support_filter_xz)			\
	each(read_support_filter_zstd)			\
	each(read_support_format_raw)			\
	each(read_support_format_zip_seekable)
/* clang-format on */

#define WF_LIBARCHIVE_MEMBER(name) __typeof__(archive_##name) *archive_##name;

struct wf_libarchive {
	WF_LIBARCHIVE_FUNCTIONS(WF_LIBARCHIVE_MEMBER)
};

/* `encoding` is what needs the library, for the message. */
WF_MUST_CHECK struct wf_error *wf_libarchive_load(struct wf_libarchive *library,
						  const char *encoding);

#endif
