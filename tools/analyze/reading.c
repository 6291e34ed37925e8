#include "analyzer.h"

struct wf_error *reading_analyse(struct reading *reading, struct wf_job job,
				 const struct wf_filter *filter)
{
	job.profile = &reading->notes;
	job.data = is_diagnosis(job.view) ? &reading->diagnosis : NULL;
	reading->notes.filter = &filter->frames;
	return trace_file_analyse(&reading->file, filter, &job, 1);
}

struct wf_error *reading_of_base(struct reading *base, const char *path,
				 const struct reading_settings *input, const struct wf_job *job,
				 const struct wf_filter *filter)
{
	WF_SCOPED(wf_notes_free) struct wf_notes warnings = { 0 };

	WF_TRY(trace_file_open(&base->file, ONE_FILE(path), input));
	WF_TRY(reading_analyse(base, (struct wf_job){ job->view, .options = job->options },
			       filter));
	wf_notes_add_all(&warnings, &base->notes.warnings, base->file.name);
	cli_warn_all(&warnings);
	return NULL;
}

void reading_free(struct reading *reading)
{
#ifdef CONFIG_VIEW_WHY
	wf_diagnosis_free(&reading->diagnosis);
#endif
	wf_profile_free(&reading->notes);
	trace_file_close(&reading->file);
}
