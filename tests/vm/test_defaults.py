"""Under default settings a recording invents nothing, and harms neither its machine nor a file."""

import re

import pytest

from support import causes, folded, guest as guests, info, run, samples


def boot_early():
    return guests.boot("steady", ["interference", "hazards"], ["trace-cmd"])


@pytest.mark.parametrize(
    "name, cause",
    [
        ("stopped", "stopped it"),
        ("disabled", "turned its events off"),
        ("clock", "changed its clock"),
        ("flight", "stopped it"),
        ("reset", "someone else"),
    ],
)
def test_time_after_someone_stops_our_instance_is_unknown(steady, name, cause):
    step = steady.step(f"interference/{name}", 128 + 15 if name == "reset" else 0)
    burner = folded("wall", step.trace).of("burner")
    assert 0.8e9 < burner.under("[running]").total() < 2e9
    assert burner.under("[runnable]").total() + burner.under("[blocked]").total() < 0.5e9
    assert burner.under("[unknown]").total() > 1.5e9
    assert cause in step.err and re.search(r"0 lost and \S+ s not traced", step.err)
    assert cause in run("offcpu", step.trace).stderr and step.instances == []


def test_a_recording_goes_on_when_its_instance_is_started_again(steady):
    trace = steady.step("interference/resumed").trace
    worker = folded("wall", trace).of("worker")
    assert 1.5e9 < worker.under("[blocked]", "do_nanosleep").total() < 2.2e9
    assert not folded("offcpu", trace, "--min-wait", "200ms", "--complete").of("worker")


def test_an_event_that_is_turned_off_in_a_storm_is_noticed(steady):
    ping = folded("wall", steady.step("interference/storm").trace).of("ping")
    assert ping.under("[unknown]").total() > 0.5 * ping.total()
    chain = folded("chain", steady.step("interference/storm").trace).of("ping")
    assert chain.ending("[no waker]").total() < 0.01 * chain.total()


def test_a_storm_whose_stacks_are_turned_off_invents_nothing(steady):
    step = steady.step("interference/storm-stacks")
    assert "turned its events off" in step.err
    # Until the recorder notices, these switches count; so they must not pass for exact.
    switches = re.findall(r' switch .* name="ping" .*', run("dump", step.trace).stdout)
    assert len(switches) > 2000 and all("stack_skipped" in each for each in switches[-2000:])
    waits = folded("offwake", step.trace, "--complete", "--state", "S").of("ping")
    assert waits.under("pipe_read").ending("pong").total() > 0.99 * waits.total() > 0


def test_a_second_recorders_delay_is_tracings_own_cost(steady):
    trace = steady.step("interference/first", 128 + 15).trace
    waits = folded("offcpu", trace, "--state", "D")
    delayed = waits.where(lambda frames: {"perf_trace_init", "perf_trace_destroy"} & set(frames))
    assert delayed.under("[tracing]") == delayed != {}
    text = run("why", trace).stdout
    assert re.search(r"Tracing's own cost.*\n.* forke\w waited", text)
    assert not [cause for cause in causes(trace)[0] if re.search("clone|exit", cause)]
    for name in "second", "third":
        assert "killed recorder" not in steady.step(f"interference/{name}").err


def test_another_tracers_records_of_mappings_stay_as_they_are(steady):
    assert steady.step("interference/own-mapping").measured("labelled_as_build_id") == 0


@pytest.mark.parametrize("name, share", [("hidden", 0.999), ("hidden-later", 0.9)])
def test_a_bpf_program_on_sched_switch_takes_no_user_stacks_away(steady, name, share):
    step = steady.step(f"interference/{name}")
    naps = folded("offcpu", step.trace).of("worker").under("do_nanosleep")
    assert naps.under("main", "chain", "usleep").total() > share * naps.total() > 0
    assert not folded("offcpu", step.trace).of("client").under("usleep")
    assert info(step.trace)["lost_user_stacks"] == 0 and "came online" not in step.err
    assert ("BPF" in step.err) == (name == "hidden-later")


def test_the_last_recording_under_the_default_name_is_kept(steady):
    folder = steady.step("hazards/second-default").folder
    assert info(folder / "trace.wft")["command"] == "true"
    assert info(folder / "trace.wft.old")["command"].endswith("--password=hunter2")
    assert "target: sh\n" in run("why", folder / "trace.wft.old").stdout


def test_a_redirected_recording_is_private(steady):
    assert steady.step("hazards/redirected").text("mode") == "600\n"


def test_why_never_writes_over_what_it_has_recorded(steady):
    refused = steady.step("hazards/why-save", 2)
    assert "--save" in refused.err and not (refused.folder / "ran").exists()
    assert "holds a trace" in steady.step("hazards/why-link", 2).err
    assert info(refused.folder / "linked.wft")["command"] == "true"


def test_processes_that_outlive_the_command_are_named(steady):
    step = steady.step("hazards/orphans")
    # On its way from sh to sleep, busybox executes /proc/self/exe.
    for text in step.err, run("offcpu", step.trace).stderr:
        assert re.search(r"1 of its processes still ran: (sh|exe|sleep) \(\d+\)", text)
    assert "1 of its processes still runs: sleep" in steady.step("hazards/timed-orphans").err


def test_the_target_starts_at_its_exec(steady):
    trace = steady.step("hazards/old-kernel").trace
    threads = {line.split(";")[0] for line in folded("wall", trace)}
    assert {"client", "server", "worker"} <= threads <= {"client", "server", "worker", "workload"}
    assert samples(steady.step("hazards/no-sched").trace).of("workload").total() > 50


def test_the_probe_finds_that_triggers_work(steady):
    summary = info(steady.step("hazards/old-kernel").trace)
    assert summary["kernel"].startswith("2.6") and summary["stacks"] == "trigger"


def test_a_time_limit_ends_the_command_though_nobody_reads(steady):
    step = steady.step("hazards/unread-stream", 1)
    assert step.text("left") == "" and "its reader has stalled" in step.err


def test_many_mappings_cost_the_recorder_little(steady):
    step = steady.step("hazards/maps", 128 + 15)
    before, after = (int(step.text(moment).split()[0]) for moment in ("before", "after"))
    assert (after - before) * 1e7 < folded("oncpu", step.trace).total() / 5
    assert int(step.text("memory")) * 1024 < 16e6
    naps = folded("offcpu", step.trace).of("mapper").under("do_nanosleep")
    assert naps.under("main", "many_mappings", "nap_in_child") == naps != {}
    assert info(steady.step("hazards/maps-timed").trace)["duration_ns"] < 2.2e9


def test_without_cap_ipc_lock_perf_gets_smaller_rings(steady):
    step = steady.step("hazards/no-lock")
    assert info(step.trace)["user_stacks"] == "perf"
    assert samples(step.trace).under("main", "deep", *["descend"] * 12)
    for text in step.err, steady.step("hazards/no-lock-doctor").text("out"):
        assert re.search("by perf, with buffers of only .*CAP_IPC_LOCK", text)


def test_too_few_descriptors_for_perf_fall_back_to_ftrace(steady):
    step = steady.step("hazards/few-descriptors")
    assert info(step.trace)["user_stacks"] == "ftrace" and "ulimit -n" in step.err
    assert "still run" not in step.err
    assert info(step.trace)["threads"] == 301


def test_a_process_that_holds_its_locks_does_not_hang_the_recorder(steady):
    steady.step("hazards/maps-hang", 128 + 15)
    trace = steady.step("hazards/stuck").trace
    waits = folded("offcpu", trace, "--state", "D")
    # Only some releases of 6.1 guard stat with the lock of exec. The others show the child in it.
    steady.step("hazards/stat-hangs", 0 if waits.ending("begin_new_exec") else 128 + 15)
    assert waits.total() == 3 * info(trace)["duration_ns"]
    assert waits.under("[before trace]") == waits
    # Kernels that guard wchan with the lock of exec give nothing for the child.
    assert waits.ending("[before trace]").total() <= waits.total() / 3
    naps = folded("offcpu", steady.step("hazards/freed").trace).of("freed")
    assert naps.under("get_stuck", "nap_in_child").total() > 0.5 * naps.total()


def test_a_module_that_is_loaded_meanwhile_has_its_names(steady):
    waits = folded("offcpu", steady.step("hazards/module").trace).of("dd")
    assert waits.under("ext4_sync_file") and not [line for line in waits if ";0x" in line]
