"""A small profile.proto."""

from support.wft import varint


def message(*fields):
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value % 2**64)
        else:
            data += varint(number << 3 | 2) + varint(len(value)) + value
    return data


STRINGS = ["", "samples", "count", "cpu", "nanoseconds", "main", "outer", "inlined", "/lib/libz.so"]
PROFILE = message(
    (1, message((1, 1), (2, 2))),
    (1, message((1, 3), (2, 4))),
    (2, message((1, bytes([20, 10])), (2, varint(3) + varint(3_000_000)))),
    (2, message((1, 30), (1, 10), (2, 1), (2, 1_000_000))),
    (3, message((1, 1), (5, 8))),
    (4, message((1, 10), (4, message((1, 1))))),
    (4, message((1, 20), (4, message((1, 3))), (4, message((1, 2))))),
    (4, message((1, 30), (2, 1), (3, 0x1234))),
    *((5, message((1, id), (2, 4 + id))) for id in (1, 2, 3)),
    *((6, text.encode()) for text in STRINGS),
)


def with_stack(depth):
    return PROFILE + message((2, message((1, bytes([10]) * depth), (2, varint(1) + varint(1)))))
