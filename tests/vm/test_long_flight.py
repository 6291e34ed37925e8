"""A flight recording that lasts over forty times as long as what it keeps."""

from statistics import median, quantiles

from support import folded, guest as guests, info

boot_early = guests.boot_for_small_modules


def test_memory_stays_where_it_was_at_first(steady):
    kilobytes = list(map(int, steady.step("lasting/flight", 128 + 15).text("memory").split()))
    # Single readings say little: the tables are dropped once in each span, and zstd keeps 220 kB
    # more for some ten seconds after a large chunk, such as the first. A leak lifts them all.
    early, late = median(kilobytes[10:40]), quantiles(kilobytes[-30:], n=4)[0]
    assert len(kilobytes) == 90 and late < early + 200, kilobytes
    assert max(kilobytes) < early + 700, kilobytes


def test_the_last_dump_has_every_name_and_stack(steady):
    trace = steady.step("lasting/flight", 128 + 15).trace
    assert info(trace)["warnings"] == []
    waits = folded("offwake", trace, "--state", "S", "--complete").of("client")
    assert waits.under("main", *guests.CLIENTS_WAIT) == waits and waits.total() > 1.5e9
