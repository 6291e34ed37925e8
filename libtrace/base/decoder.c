#include <inttypes.h>

#include "decoder.h"

struct wf_error *wf_decoding_read(struct wf_decoding *decoding, size_t kept, size_t *size)
{
	size_t got;

	WF_TRY(wf_source_read(decoding->input, decoding->undecoded + kept, WF_BLOCK_SIZE - kept,
			      &got));
	decoding->read += got;
	decoding->input_ended = !got;
	*size = kept + got;
	return NULL;
}

struct wf_error *wf_decoding_failed(const struct wf_decoding *decoding, size_t unused_bytes)
{
	if (decoding->input_ended)
		return wf_fail(WF_ERR_DAMAGED, "the %s data is cut short at byte %" PRIu64,
			       decoding->name, decoding->read);
	return wf_fail(WF_ERR_DAMAGED, "the %s data is damaged somewhere before byte %" PRIu64,
		       decoding->name, decoding->read - unused_bytes);
}
