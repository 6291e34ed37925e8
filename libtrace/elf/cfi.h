/* DWARF's call frame instructions, as far as they concern the stack and frame pointers. */
#ifndef WF_ELF_CFI_H
#define WF_ELF_CFI_H

#include "binary.h"

struct cfi_program {
	uint64_t code_factor, data_factor;
	uint64_t sp_register, fp_register, return_register;
	struct wf_cursor common, own; /* the instructions of the CIE and of the FDE */
};

uint64_t wf_cfi_signed(struct wf_cursor *in);
/* The rule `offset` bytes into the function. */
struct wf_unwind_rule wf_cfi_run(const struct cfi_program *program, uint64_t offset);

#endif
