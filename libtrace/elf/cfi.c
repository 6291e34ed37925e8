#include "cfi.h"

#define MAX_REMEMBERED 8
#define OPERAND_BITS 6

enum opcode {
	CFA_NOP = 0x00,
	CFA_ADVANCE_1 = 0x02,
	CFA_ADVANCE_2 = 0x03,
	CFA_ADVANCE_4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER = 0x0a,
	CFA_RECALL = 0x0b,
	CFA_DEFINE = 0x0c,
	CFA_DEFINE_REGISTER = 0x0d,
	CFA_DEFINE_OFFSET = 0x0e,
	CFA_DEFINE_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_SIGNED = 0x11,
	CFA_DEFINE_SIGNED = 0x12,
	CFA_DEFINE_OFFSET_SIGNED = 0x13,
	CFA_VALUE_OFFSET = 0x14,
	CFA_VALUE_OFFSET_SIGNED = 0x15,
	CFA_VALUE_EXPRESSION = 0x16,
	CFA_TOGGLE_SIGNING = 0x2d,
	CFA_ARGUMENTS_SIZE = 0x2e,
	/* These hold their first operand in their low bits. */
	CFA_ADVANCE = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

struct saved {
	enum {
		SAVED_NOT,
		SAVED_ON_STACK,
		SAVED_ELSEWHERE,
		SAVED_UNDEFINED,
	} where;
	uint64_t slot;
};

struct row {
	uint64_t base_register, size;
	struct saved fp, return_address;
};

struct machine {
	const struct cfi_program *program;
	struct row row, initial, remembered[MAX_REMEMBERED];
	size_t depth;
	uint64_t offset;
};

uint64_t wf_cfi_signed(struct wf_cursor *in)
{
	const uint8_t *start = in->at;
	uint64_t value = wf_cursor_varint(in);
	size_t bits = 7 * (size_t)(in->at - start);

	return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static void save(struct machine *machine, uint64_t number, struct saved saved)
{
	if (number == machine->program->fp_register)
		machine->row.fp = saved;
	else if (number == machine->program->return_register)
		machine->row.return_address = saved;
}

static bool change_register(struct machine *machine, uint8_t opcode, uint64_t number,
			    struct wf_cursor *in)
{
	uint64_t factor = machine->program->data_factor;
	struct saved saved = { SAVED_ELSEWHERE, 0 };

	switch (opcode) {
	case CFA_OFFSET:
	case CFA_OFFSET_EXTENDED:
		saved = (struct saved){ SAVED_ON_STACK, wf_cursor_varint(in) * factor };
		break;
	case CFA_OFFSET_SIGNED:
		saved = (struct saved){ SAVED_ON_STACK, wf_cfi_signed(in) * factor };
		break;
	case CFA_RESTORE:
	case CFA_RESTORE_EXTENDED:
		saved = number == machine->program->fp_register ? machine->initial.fp
								: machine->initial.return_address;
		break;
	case CFA_UNDEFINED:
		saved.where = SAVED_UNDEFINED;
		break;
	case CFA_SAME_VALUE:
		saved.where = SAVED_NOT;
		break;
	case CFA_REGISTER:
	case CFA_VALUE_OFFSET:
	case CFA_VALUE_OFFSET_SIGNED:
		wf_cursor_varint(in);
		break;
	case CFA_EXPRESSION:
	case CFA_VALUE_EXPRESSION:
		wf_cursor_counted(in);
		break;
	default:
		return false;
	}
	save(machine, number, saved);
	return true;
}

static bool execute(struct machine *machine, struct wf_cursor *in)
{
	const struct cfi_program *program = machine->program;
	uint8_t byte = (uint8_t)wf_cursor_uint(in, 1), operand = byte % (1 << OPERAND_BITS);
	uint8_t opcode = byte == operand ? byte : byte - operand;
	struct row *row = &machine->row;

	switch (opcode) {
	case CFA_NOP:
	case CFA_TOGGLE_SIGNING:
		return true;
	case CFA_ADVANCE:
		machine->offset += operand * program->code_factor;
		return true;
	case CFA_ADVANCE_1:
	case CFA_ADVANCE_2:
	case CFA_ADVANCE_4:
		machine->offset +=
			wf_cursor_uint(in, 1 << (opcode - CFA_ADVANCE_1)) * program->code_factor;
		return true;
	case CFA_REMEMBER:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = *row;
		return true;
	case CFA_RECALL:
		if (!machine->depth)
			return false;
		*row = machine->remembered[--machine->depth];
		return true;
	case CFA_DEFINE:
	case CFA_DEFINE_SIGNED:
		row->base_register = wf_cursor_varint(in);
		/* fall through */
	case CFA_DEFINE_OFFSET:
	case CFA_DEFINE_OFFSET_SIGNED:
		row->size = opcode >= CFA_DEFINE_SIGNED ? wf_cfi_signed(in) * program->data_factor
							: wf_cursor_varint(in);
		return true;
	case CFA_DEFINE_REGISTER:
		row->base_register = wf_cursor_varint(in);
		return true;
	case CFA_DEFINE_EXPRESSION:
		wf_cursor_counted(in);
		row->base_register = UINT64_MAX;
		return true;
	case CFA_ARGUMENTS_SIZE:
		wf_cursor_varint(in);
		return true;
	default:
		return change_register(machine, opcode,
				       opcode >= CFA_OFFSET ? operand : wf_cursor_varint(in), in);
	}
}

static bool run_until(struct machine *machine, struct wf_cursor in, uint64_t offset)
{
	while (wf_cursor_left(&in) && machine->offset <= offset)
		if (!execute(machine, &in))
			return false;
	return !in.overrun;
}

struct wf_unwind_rule wf_cfi_run(const struct cfi_program *program, uint64_t offset)
{
	struct machine machine = { .program = program, .row.base_register = UINT64_MAX };
	struct wf_unwind_rule rule = { .base = WF_BASE_ELSEWHERE };
	const struct row *row = &machine.row;

	if (!run_until(&machine, program->common, offset))
		return rule;
	machine.initial = *row;
	if (!run_until(&machine, program->own, offset))
		return rule;
	if (row->return_address.where == SAVED_UNDEFINED)
		return (struct wf_unwind_rule){ .base = WF_BASE_OUTERMOST };
	if (row->return_address.where > SAVED_ON_STACK || row->fp.where > SAVED_ON_STACK)
		return rule;
	if (row->base_register == program->sp_register)
		rule.base = WF_BASE_SP;
	else if (row->base_register == program->fp_register)
		rule.base = WF_BASE_FP;
	rule.size = (int32_t)row->size;
	rule.return_slot = (int32_t)row->return_address.slot;
	rule.fp_slot = (int32_t)row->fp.slot;
	return rule;
}
