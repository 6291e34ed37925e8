/* DWARF's call frame instructions, as far as they concern the registers that are recorded. */
#ifndef WF_ELF_CFI_H
#define WF_ELF_CFI_H

#include <wakeflame/bytes.h>

#include "rule.h"

#define CFI_NO_REGISTER UINT64_MAX

/* DWARF's numbers for one machine's registers. */
struct cfi_registers {
	uint64_t sp, fp, bx;
	uint64_t link; /* on x86-64 it is rdi, where vfork keeps its return address */
	uint64_t ip;
};

struct cfi_program {
	uint64_t code_factor, data_factor, return_register;
	struct cfi_registers registers;
	struct wf_cursor common, own; /* the instructions of the CIE and of the FDE */
};

/* A register, if any, plus `offset`; or, if `is_stored`, the word there plus `beyond`. */
struct cfi_value {
	uint64_t base, offset, beyond;
	bool is_stored;
};

/* cfi.c: the rule `offset` bytes into the function that is at `start`. */
struct wf_unwind_rule wf_cfi_run(const struct cfi_program *program, uint64_t start,
				 uint64_t offset);

/* cfi_expression.c */
uint64_t wf_cfi_signed(struct wf_cursor *in);
/* False if the result has no such form. */
bool wf_cfi_evaluate(struct wf_cursor in, uint64_t ip_register, uint64_t ip,
		     struct cfi_value *value);

#endif
