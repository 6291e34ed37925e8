/* The DWARF expressions that describe PLT stubs, signal frames and realigned stacks. */
#include "cfi.h"

#define MAX_DEPTH 8

enum operation {
	OP_DEREF = 0x06,
	OP_CONST_1 = 0x08,
	OP_AND = 0x1a,
	OP_PLUS = 0x22,
	OP_PLUS_CONST = 0x23,
	OP_SHIFT_LEFT = 0x24,
	OP_AT_LEAST = 0x2a,
	/* Each of these starts a run of 32. */
	OP_LITERAL = 0x30,
	OP_REGISTER_PLUS = 0x70,
};

uint64_t wf_cfi_signed(struct wf_cursor *in)
{
	const uint8_t *start = in->at;
	uint64_t value = wf_cursor_varint(in);
	size_t bits = 7 * (size_t)(in->at - start);

	return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static bool is_number(const struct cfi_value *value)
{
	return value->base == CFI_NO_REGISTER && !value->is_stored;
}

static bool combine(uint8_t operation, struct cfi_value *left, uint64_t right)
{
	if (operation == OP_PLUS || operation == OP_PLUS_CONST)
		*(left->is_stored ? &left->beyond : &left->offset) += right;
	else if (operation == OP_AND && is_number(left))
		left->offset &= right;
	else if (operation == OP_SHIFT_LEFT && is_number(left))
		left->offset <<= right % 64;
	else if (operation == OP_AT_LEAST && is_number(left))
		left->offset = left->offset >= right;
	else
		return false;
	return true;
}

static bool read_operand(uint8_t operation, struct wf_cursor *in, struct cfi_value *value)
{
	*value = (struct cfi_value){ .base = CFI_NO_REGISTER };
	if (operation >= OP_REGISTER_PLUS && operation < OP_REGISTER_PLUS + 32)
		*value = (struct cfi_value){ operation - OP_REGISTER_PLUS,
					     .offset = wf_cfi_signed(in) };
	else if (operation >= OP_LITERAL && operation < OP_LITERAL + 32)
		value->offset = operation - OP_LITERAL;
	else if (operation == OP_CONST_1)
		value->offset = wf_cursor_uint(in, 1);
	else
		return false;
	return true;
}

bool wf_cfi_evaluate(struct wf_cursor in, uint64_t ip_register, uint64_t ip,
		     struct cfi_value *value)
{
	struct cfi_value stack[MAX_DEPTH] = { 0 };
	size_t depth = 0;

	for (bool fine = true; wf_cursor_left(&in);) {
		uint8_t operation = (uint8_t)wf_cursor_uint(&in, 1);

		if (depth < MAX_DEPTH && read_operand(operation, &in, value)) {
			if (value->base == ip_register)
				*value = (struct cfi_value){ CFI_NO_REGISTER,
							     .offset = ip + value->offset };
			stack[depth++] = *value;
		} else if (depth && operation == OP_DEREF) {
			fine = !stack[depth - 1].is_stored;
			stack[depth - 1].is_stored = true;
		} else if (depth && operation == OP_PLUS_CONST) {
			fine = combine(operation, &stack[depth - 1], wf_cursor_varint(&in));
		} else if (depth > 1 && is_number(&stack[depth - 1])) {
			depth--;
			fine = combine(operation, &stack[depth - 1], stack[depth].offset);
		} else {
			fine = false;
		}
		if (!fine)
			return false;
	}
	*value = stack[depth ? depth - 1 : 0];
	return depth && !in.overrun;
}
