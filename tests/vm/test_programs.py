"""User stacks from a guest, and what the workstation adds to them."""

import re
import shutil
import subprocess

import pytest

from support import BUILD, folded, guest, info, need, run, samples

PROGRAMS = BUILD / "tests"
METHODS = pytest.mark.parametrize("method", ["perf", "ftrace"])
boot_early = guest.boot_for_programs


@pytest.fixture(scope="module")
def step(steady):
    return lambda name, status=0: steady.step(f"programs/{name}", status)


def share(part, whole):
    return part.total() / whole.total()


def test_auto_takes_perf_or_else_ftrace_and_says_which(step):
    assert "User stacks: by perf." in step("deep-perf").err
    assert re.search("User stacks: by ftrace.*perf_event_open fails", step("forbidden").err)
    assert info(step("forbidden").trace)["user_stacks"] == "ftrace"
    assert folded("offcpu", step("forbidden").trace).under("descend", "do_nanosleep")
    assert "CAP_PERFMON" in step("forbidden-perf", 1).err
    assert not samples(step("none").trace).under("main")


def test_a_stack_40_deep_is_whole_with_perf_and_marked_as_cut_with_ftrace(step):
    trace, whole = step("deep-perf").trace, ["main", "deep"] + ["descend"] * 40
    hot = samples(trace).under("hot_minor")
    assert hot and hot.calling(*whole, "hot_minor") == hot
    naps = folded("offcpu", trace).under("do_nanosleep")
    assert naps and naps.calling(*whole, "usleep") == naps
    cut = samples(step("deep-ftrace").trace).under("hot_minor")
    assert share(cut.calling("diver", "[truncated]", *["descend"] * 7, "hot_minor"), cut) > 0.95
    assert "cut at ftrace's 8 frames" in run("oncpu", step("deep-ftrace").trace).stderr


def test_a_copy_goes_past_the_kernels_limit_and_a_stack_without_one_is_marked(step):
    hot = samples(step("very-deep").trace).under("hot_minor")
    assert hot and hot.calling("main", "deep", *["descend"] * 200, "hot_minor") == hot
    assert "perf_event_max_stack" in run("oncpu", step("too-deep").trace).stderr


def test_one_program_has_one_root(step):
    lines = folded("wall", step("lock-perf").trace).under("main")
    assert lines and all(line.split(";")[2] == "main" for line in lines)


@pytest.mark.parametrize("name", ["lock-perf", "lock-only"])
def test_a_wait_for_a_lock_has_both_sides_direct_callers(step, name):
    waits = folded("offwake", step(name).trace, "--state", "S").of("sleeper").under("futex_wait")
    both = waits.calling("wait_for_lock", "take_lock", "pthread_mutex_lock")
    both = both.calling("give_lock", "contend", "main").ending("holder")
    assert waits.total() > 0.3e9 and both == waits


def test_ftrace_says_where_it_has_skipped_a_caller(step):
    waits = folded("offwake", step("lock-ftrace").trace).of("sleeper").under("futex_wait")
    assert (
        share(waits.calling("wait_for_lock", "[frames missing]").under("--", "contend"), waits)
        > 0.5
    )


@METHODS
def test_libraries_that_take_turns_at_one_address_keep_their_names(step, method):
    waits = folded("offcpu", step(f"dlopen-{method}").trace)
    for call, own, other in [
        ("do_nanosleep", "libfirst", "in_second_library"),
        ("do_sys_poll", "libsecond", "in_first_library"),
    ]:
        lines = waits.under(call)
        assert lines and not lines.under(other)
        named = lines.under("enter")
        assert share(named, lines) > (0.999 if method == "perf" else 0.3), own
    if method == "perf":
        assert waits.calling("main", "enter", "in_second_library").under("poll")


# ftrace walks by frame pointers alone, and libc keeps none.
NAP_FRAMES = {
    "perf": "main;brief;usleep;nanosleep;clock_nanosleep;",
    "ftrace": "main;[frames missing];clock_nanosleep;",
}


def user_frames_of_naps(trace, least_ns):
    naps = folded("offcpu", trace).of("brief").under("do_nanosleep")
    assert naps.total() > least_ns
    shell = folded("wall", trace).of("sh")
    assert shell and not [line for line in shell if "main" in line.split(";")]
    return {re.match("brief;(.*?)entry_SYSCALL", line)[1] for line in naps}


@METHODS
def test_a_process_that_outlives_a_drain_is_named_and_not_as_its_shell(step, method):
    trace = step(f"lingering-{method}").trace
    assert user_frames_of_naps(trace, 3 * 390e6) == {NAP_FRAMES[method]}


def test_perf_names_a_process_of_5_ms(step):
    assert user_frames_of_naps(step("brief-perf").trace, 8 * 4e6) == {NAP_FRAMES["perf"]}


def test_ftrace_gives_a_process_of_5_ms_its_own_frames_or_none(step):
    """Its mappings come from /proc, where most of these are gone before the recorder looks."""
    assert user_frames_of_naps(step("brief-ftrace").trace, 8 * 4e6) - {NAP_FRAMES["ftrace"]} == {""}


@METHODS
def test_jit_frames_come_from_the_perf_map(step, method):
    waits = folded("offcpu", step(f"jit-{method}").trace).under("do_nanosleep")
    assert share(waits.calling("jit", "JS:*compiled app.js:1"), waits) > 0.5


def test_a_perf_map_can_be_given_later(step):
    done = step("jit-unnamed")
    assert folded("offcpu", done.trace).calling("jit", "[anon]")
    assert folded("offcpu", done.trace, "--symbols", done.folder).calling(
        "jit", "JS:*compiled app.js:1"
    )


def test_cxx_and_rust_are_demangled(step):
    frames = "mangled", "shop::Basket::total", "shop::basket::weigh", "shop::basket::empty"
    assert folded("offcpu", step("mangled").trace).calling(*frames)


@METHODS
def test_a_replaced_file_keeps_its_own_names(step, method):
    lines = samples(step(f"replaced-{method}").trace)
    assert share(lines.calling("main", "split"), lines) > 0.9


def test_a_container_has_its_own_files(step):
    waits = folded("offcpu", step("container").trace)
    assert waits.of("brief").calling("main", "brief", "usleep")
    assert waits.of("diver").calling("main", "deep", "descend")


def test_a_damaged_file_costs_only_its_own_names(step):
    naps = folded("offcpu", step("damaged").trace).under("do_nanosleep")
    assert naps and naps.calling(*["[damaged]"] * 5, "usleep") == naps


def test_stacks_that_stay_short_name_the_modules_without_frame_pointers(step):
    warning = run("oncpu", step("bare").trace).stderr
    assert "without frame pointers (workload-bare" in warning
    hot = samples(step("bare-copy").trace).under("hot_minor")
    assert hot and hot.calling("main", "deep", *["descend"] * 40, "hot_minor") == hot
    assert "frame pointers" not in run("oncpu", step("bare-copy").trace).stderr


def test_no_stack_is_joined_across_a_loss(step):
    done = step("lossy")
    summary = info(done.trace)
    assert summary["lost_events"] and summary["lost_user_stacks"]
    assert (
        "user stacks were lost" in done.err
        and "user stacks were lost" in run("offcpu", done.trace).stderr
    )
    waits = folded("offcpu", done.trace).of("alternator")
    naps, reads = waits.under("do_nanosleep"), waits.under("pipe_read")
    assert naps.under("nap_briefly") and reads.under("read_briefly")
    assert not naps.under("read_briefly") and not reads.under("nap_briefly")


def test_a_stripped_program_gets_its_names_inlines_and_lines_on_the_workstation(step, tmp_path):
    trace = step("stripped").trace
    assert samples(trace).calling(*["[workload-stripped]"] * 6)
    program = PROGRAMS / "workload-dynamic"
    notes = subprocess.run(["readelf", "-n", program], capture_output=True, text=True).stdout
    id = re.search(r"Build ID: (\w+)", notes)[1]
    for option, path in [
        ("--symbols", "workload-stripped"),
        ("--symbols", f".build-id/{id[:2]}/{id[2:]}.debug"),
        ("--sysroot", "bin/workload-stripped"),
        ("--sysroot", f"usr/lib/debug/.build-id/{id[:2]}/{id[2:]}.debug"),
    ]:
        shutil.rmtree("root", ignore_errors=True)
        (tmp_path / "root" / path).parent.mkdir(parents=True)
        only_debug = ["--only-keep-debug"] * path.endswith(".debug")
        subprocess.run(["objcopy", *only_debug, program, f"root/{path}"], check=True)
        assert samples(trace, option, "root").calling("descend", "hot_minor", "count_inline")
    assert not samples(trace, "--sysroot", "root", "--no-inlines").under("count_inline")
    source = (guest.VM / "workload/user.c").read_text().split("\n")
    call = source.index("\tcount_inline(loops);") + 1
    assert samples(trace, "--sysroot", "root", "--lines").under(f"hot_minor (user.c:{call})")


@pytest.mark.parametrize(
    "content, reason", [("workload-bare", "its build id"), ("", "not a whole ELF")]
)
def test_a_wrong_file_is_refused_with_a_warning(step, tmp_path, content, reason):
    trace = step("stripped").trace
    (tmp_path / "workload-stripped").write_bytes(
        (PROGRAMS / content).read_bytes() if content else b"\x7fELF"
    )
    assert reason in run("oncpu", trace, "--symbols", ".").stderr
    assert samples(trace, "--symbols", ".") == samples(trace)


def test_hidden_kernel_symbols_can_be_given_later(step, tmp_path):
    done = step("hidden")
    assert "kptr_restrict" in done.err and "--kallsyms" in done.err
    assert ";0xffff" in "".join(folded("chain", done.trace))
    table = done.folder / "kallsyms"
    named = run("chain", done.trace, "--kallsyms", table, "-f", "folded")
    assert re.search(r"client;.*pipe_read.*do_nanosleep.*\[irq apic_timer\]", named.stdout)
    assert "0xffff" not in named.stdout and "kptr_restrict" not in named.stderr
    moved = [f"{int(line[:16], 16) + 0x200000:016x}{line[16:]}" for line in table.open()]
    (tmp_path / "other-boot").write_text("".join(moved))
    assert "same boot" in run("chain", done.trace, "--kallsyms", "other-boot", status=1).stderr


@pytest.mark.parametrize("name", ["go", "go-stripped"])
def test_go_is_deep_and_named_with_or_without_symbols(step, name):
    lines = samples(step(name).trace)
    served = lines.under("main.price")
    whole = served.calling("runtime.main", "main.main").where(
        lambda frames: sum(frame.startswith("main.with") for frame in frames) == 30
    )
    assert share(served, lines) > 0.5 and share(whole, served) > 0.97
    assert max(line.count(";") for line in whole) > 40
    writes = lines.under("runtime/internal/syscall.Syscall6", "ksys_write")
    assert share(writes, lines.under("ksys_write")) > 0.5
    assert writes.calling("syscall.RawSyscall6", "runtime/internal/syscall.Syscall6") == writes


@pytest.mark.parametrize("name", ["go", "go-stripped"])
def test_an_idle_go_thread_waits_in_the_scheduler_and_in_no_goroutine(step, name):
    waits = folded("offcpu", step(name).trace)
    idle = waits.under("runtime.park_m")
    assert idle.total() > 90e6 and not waits.under("runtime.gopark", "runtime.mcall")
    assert idle.where(lambda frames: frames[1:3] == ["runtime.mcall", "runtime.park_m"]) == idle
    monitor = waits.under("runtime.mstart")
    assert monitor and monitor.where(lambda frames: frames[1] == "runtime.mstart") == monitor


def test_go_gives_both_pictures_with_its_inlined_wrappers(step):
    options = step("go").trace, "--symbols", PROGRAMS
    assert samples(*options).calling(
        "main.store", "main.appendEntry", "syscall.Write", "syscall.write"
    )
    assert "main.appendEntry" in run("oncpu", *options, "-f", "svg").stdout
    assert "(inline)" in run("oncpu", *options, "-f", "callgraph").stdout


@pytest.mark.parametrize("view, unit", [("oncpu", []), ("offwake", ["-unit=us"])])
def test_go_tool_pprof_reads_the_export_with_the_same_figures(step, view, unit):
    options = view, step("go").trace, "--symbols", PROGRAMS
    run(*options, "-o", "out.pb.gz")

    def pprof(*arguments):
        command = [need("go"), "tool", "pprof", *arguments, "out.pb.gz"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    top = pprof("-top", "-nodefraction=0", *unit)
    rows = re.findall(
        r"^ *(\d+)(?:us)? +\S+% +\S+% +(\d+)(?:us)? +\S+% +(.*?)(?: \(\S*inline\))?$", top, re.M
    )
    ours = re.findall(
        r"^ *(\d+) +\S+% +(\d+) +\S+% +(.*)$", run(*options, "--rows", "0").stdout, re.M
    )
    assert len(ours) > 30 and {row for row in rows if row[2] != "--"} == set(ours)
    assert "service" in pprof("-tags") and re.search(r"/bin/service go-\w+", pprof("-raw"))
    if view == "oncpu":
        assert "main.appendEntry (inline)" in top
        assert samples(*options[1:]).total() == sum(
            int(line.rsplit(" ", 1)[1])
            for line in run("render", "out.pb.gz", "-f", "folded").stdout.splitlines()
        )
