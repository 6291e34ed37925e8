"""A flight recording that lasts thirty times as long as what it keeps."""

from support import folded, guest as guests, info


def boot_early():
    return guests.boot_for_small_modules()


def test_memory_stays_where_it_was_at_first(steady):
    kilobytes = list(map(int, steady.step("lasting/flight", 128 + 15).text("memory").split()))
    assert len(kilobytes) == 30 and max(kilobytes[-10:]) < max(kilobytes[:5]) + 200


def test_the_last_dump_has_every_name_and_stack(steady):
    trace = steady.step("lasting/flight", 128 + 15).trace
    assert info(trace)["warnings"] == []
    waits = folded("offwake", trace, "--state", "S", "--complete").of("client")
    assert waits.under("main", *guests.CLIENTS_WAIT) == waits and waits.total() > 1.5e9
