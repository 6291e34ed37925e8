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
	int64_t slot;
	uint8_t anchor;
	bool is_undefined;
};

enum saved_register {
	SAVED_RETURN,
	SAVED_FP,
	SAVED_BX,
	SAVED_OTHER,
	SAVED_REGISTERS,
};

struct row {
	struct cfi_value top;
	struct saved saved[SAVED_REGISTERS];
};

struct machine {
	const struct cfi_program *program;
	struct row row, initial, remembered[MAX_REMEMBERED];
	size_t depth;
	uint64_t offset, address;
};

static enum saved_register index_of(const struct cfi_program *program, uint64_t number)
{
	if (number == program->return_register)
		return SAVED_RETURN;
	if (number == program->registers.fp)
		return SAVED_FP;
	return number == program->registers.bx ? SAVED_BX : SAVED_OTHER;
}

static bool evaluate(const struct machine *machine, struct wf_cursor *in, struct cfi_value *value)
{
	return wf_cfi_evaluate(wf_cursor_counted(in), machine->program->registers.ip,
			       machine->address, value);
}

static struct saved saved_by_expression(const struct machine *machine, struct wf_cursor *in)
{
	const struct cfi_registers *registers = &machine->program->registers;
	struct cfi_value at;

	if (!evaluate(machine, in, &at) || at.is_stored ||
	    (at.base != registers->sp && at.base != registers->fp))
		return (struct saved){ .anchor = WF_SLOT_LOST };
	return (struct saved){ (int64_t)at.offset,
			       .anchor = at.base == registers->sp ? WF_FROM_SP : WF_FROM_FP };
}

static bool change_register(struct machine *machine, uint8_t opcode, uint64_t number,
			    struct wf_cursor *in)
{
	const struct cfi_program *program = machine->program;
	enum saved_register index = index_of(program, number);
	struct saved *saved = &machine->row.saved[index];

	*saved = (struct saved){ 0 };
	switch (opcode) {
	case CFA_OFFSET:
	case CFA_OFFSET_EXTENDED:
		saved->slot = (int64_t)(wf_cursor_varint(in) * program->data_factor);
		return true;
	case CFA_OFFSET_SIGNED:
		saved->slot = (int64_t)(wf_cfi_signed(in) * program->data_factor);
		return true;
	case CFA_RESTORE:
	case CFA_RESTORE_EXTENDED:
		*saved = machine->initial.saved[index];
		return true;
	case CFA_SAME_VALUE:
		return true;
	case CFA_EXPRESSION:
		*saved = saved_by_expression(machine, in);
		return true;
	case CFA_REGISTER:
		if (wf_cursor_varint(in) == program->registers.link && index == SAVED_RETURN)
			return true;
		break;
	case CFA_UNDEFINED:
		saved->is_undefined = true;
		break;
	case CFA_VALUE_OFFSET:
	case CFA_VALUE_OFFSET_SIGNED:
		wf_cursor_varint(in);
		break;
	case CFA_VALUE_EXPRESSION:
		wf_cursor_counted(in);
		break;
	default:
		return false;
	}
	saved->anchor = WF_SLOT_LOST;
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
		row->top = (struct cfi_value){ .base = wf_cursor_varint(in) };
		/* fall through */
	case CFA_DEFINE_OFFSET:
	case CFA_DEFINE_OFFSET_SIGNED:
		row->top.offset = opcode >= CFA_DEFINE_SIGNED
					  ? wf_cfi_signed(in) * program->data_factor
					  : wf_cursor_varint(in);
		return true;
	case CFA_DEFINE_REGISTER:
		row->top = (struct cfi_value){ wf_cursor_varint(in), .offset = row->top.offset };
		return true;
	case CFA_DEFINE_EXPRESSION:
		if (!evaluate(machine, in, &row->top))
			row->top.base = CFI_NO_REGISTER;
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

static enum wf_frame_base base_of(const struct cfi_registers *registers, uint64_t number)
{
	if (number == registers->sp || number == registers->fp)
		return number == registers->sp ? WF_BASE_SP : WF_BASE_FP;
	return number == registers->bx && number != CFI_NO_REGISTER ? WF_BASE_BX
								    : WF_BASE_ELSEWHERE;
}

struct wf_unwind_rule wf_cfi_run(const struct cfi_program *program, uint64_t start, uint64_t offset)
{
	struct machine machine = { .program = program,
				   .row.top.base = CFI_NO_REGISTER,
				   .address = start + offset };
	const struct saved *saved = machine.row.saved;
	const struct cfi_value *top = &machine.row.top;
	bool understood = run_until(&machine, program->common, offset);

	machine.initial = machine.row;
	if (!understood || !run_until(&machine, program->own, offset))
		return (struct wf_unwind_rule){ .base = WF_BASE_ELSEWHERE };
	if (saved[SAVED_RETURN].is_undefined)
		return (struct wf_unwind_rule){ .base = WF_BASE_OUTERMOST };
	return (struct wf_unwind_rule){ .base = base_of(&program->registers, top->base),
					.size = (int32_t)top->offset,
					.top_is_stored = top->is_stored,
					.beyond_stored = (int32_t)top->beyond,
					.return_slot = (int32_t)saved[SAVED_RETURN].slot,
					.return_anchor = saved[SAVED_RETURN].anchor,
					.fp_slot = (int32_t)saved[SAVED_FP].slot,
					.fp_anchor = saved[SAVED_FP].anchor,
					.bx_slot = (int32_t)saved[SAVED_BX].slot,
					.bx_anchor = saved[SAVED_BX].anchor };
}
