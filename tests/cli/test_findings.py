"""The rules of docs/why.md, each on a scene that has nothing else."""

import json
import shlex

import pytest

from support import causes, diagnose, findings, folded, run
from support.scene import Scene

MS = 10**6
MAIN, HOLDER, OTHER = ("app", 100), ("holder", 101), ("other", 102)
WORKERS = [(f"worker-{i}", 110 + i) for i in range(3)]
MUTEX, CONDITION = "pthread_mutex_lock;futex", "pthread_cond_wait;futex"


def held(scene, *options):
    return [f for f in findings(scene.save(), *options) if f["class"] == "held"]


def sentences(scene, *options):
    return causes(scene.save(), *options)[0]


def behind_a_sleeper(site, rounds=10, nap=90):
    scene = Scene()
    for at in range(0, 100 * rounds, 100):
        scene.wait(HOLDER, at, at + nap, "main;refresh;usleep;nap")
        scene.wait(OTHER, at + 1, at + nap + 1, site, HOLDER)
    return scene.end(100 * rounds)


@pytest.mark.parametrize(
    "frames, words, site",
    [
        (f"reserve;std::mutex::lock;{MUTEX}", "a mutex in reserve", "reserve (futex)"),
        ("reserve;pthread_rwlock_rdlock;futex", "a read-write lock in reserve", "reserve (futex)"),
        (f"serve;PyEval_RestoreThread;take_gil;{CONDITION}", "the GIL in serve", "serve (futex)"),
        (f"serve;ObjectMonitor::enter;{CONDITION}", "a monitor in serve", "serve (futex)"),
        (
            "claim_row;lock_acquire_slow;sleep_in_line;wait_for_event;epoll_wait;epoll",
            "a lock (lock_acquire_slow) in claim_row",
            "claim_row (epoll_wait)",
        ),
        (f"take_row_lock;{CONDITION}", "a lock in take_row_lock", "take_row_lock (futex)"),
    ],
)
def test_a_lock_holds_work_up_though_its_holder_sleeps_voluntarily(frames, words, site):
    scene = behind_a_sleeper(f"main;{frames}")
    assert sentences(scene)[0] == f"other for {words}, held by holder ← nanosleep in refresh"
    first = held(scene)[0]
    assert (first["site"], first["ns"], first["waits"]) == (site, 890 * MS, 10)
    assert (first["cause"]["group"], first["cause"]["site"]) == ("holder", "refresh (nanosleep)")
    assert held(scene, *first["options"])[0] == first


@pytest.mark.parametrize(
    "frames",
    [
        f"next_job;{CONDITION}",
        f"unblock_clock;{CONDITION}",
        f"lock_monitor_thread;{CONDITION}",
        "serve;accept;accept",
        "loop;epoll_wait;epoll",
        "next_job;read;pipe",
        "runtime.findRunnable;runtime.stopm;runtime.futex;futex",
    ],
)
def test_a_wait_for_work_does_not(frames):
    scene = behind_a_sleeper(f"main;{frames}")
    assert held(scene) == []
    assert "Nothing held work up" in run("why", scene.save()).stdout


@pytest.mark.parametrize("last, is_held", [(WORKERS[2], True), (MAIN, False)])
def test_one_long_wait_at_a_barrier_is_held_only_for_a_straggler(last, is_held):
    scene = Scene()
    scene.wait(last, 0, 98, "run;usleep;nap")
    for worker in WORKERS[:2]:
        scene.wait(worker, 1, 99, "run;pthread_barrier_wait;futex", last)
    assert bool(held(scene.end(100))) == is_held


def test_go_has_a_note_on_what_is_not_seen():
    trace = behind_a_sleeper("runtime.findRunnable;runtime.stopm;runtime.futex;futex").save()
    (note,) = diagnose(trace)["warnings"]
    assert "goroutines" in note and "render" in note


def test_with_nothing_held_it_says_where_the_cpu_went():
    scene = Scene()
    scene.wait(MAIN, 0, 1, "main;nap")
    scene.compute(MAIN, 1, 100, "main;render;shade;memcpy")
    text = run("why", scene.end(100).save()).stdout
    assert "Nothing held work up" in text and "mostly in memcpy under shade" in text
    assert text.endswith("  wakeflame oncpu scene.txt -o oncpu.svg\n")


def test_a_condition_holds_up_those_who_take_turns_at_it():
    scene, (a, b, _) = Scene(), WORKERS
    for at in range(0, 1000, 100):
        scene.wait(a, at, at + 98, "serve;query;usleep;nap")
        scene.wait(b, at + 1, at + 99, f"serve;connection;{CONDITION}", a)
        a, b = b, a
    assert sentences(scene.end(1000))[0] == (
        "worker-* for a condition variable in connection ← another worker-* ← nanosleep in query"
    )


@pytest.mark.parametrize("takes_it_back", [True, False])
def test_a_semaphore_is_a_lock_only_if_its_waker_can_have_taken_it(takes_it_back):
    scene = Scene()
    for at in range(0, 1000, 100):
        scene.wait(HOLDER, at, at + 5 if takes_it_back else at + 98, "main;usleep;nap")
        if takes_it_back:
            scene.wait(HOLDER, at + 6, at + 98, "main;usleep;nap")
        scene.wait(OTHER, at, at + 9, "serve;usleep;nap")
        scene.wait(OTHER, at + 10, at + 99, "serve;sem_wait;futex", HOLDER)
    expected = ["other for a lock in serve, held by holder ← nanosleep in main"]
    assert sentences(scene.end(1000))[:1] == expected * takes_it_back


def test_a_wait_that_times_out_and_is_tried_again_is_one_wait():
    scene = Scene()
    scene.wait(HOLDER, 0, 90, "main;refresh;usleep;nap")
    for at in 1, 31:
        scene.wait(OTHER, at, at + 29.9, f"serve;take_gil;{CONDITION}")
    scene.wait(OTHER, 61, 91, f"serve;take_gil;{CONDITION}", HOLDER)
    first = held(scene.end(100))[0]
    assert (first["cause"]["group"], first["waits"], first["max_ns"]) == ("holder", 1, 88.8 * MS)


def interpreter_with_a_stripped_lock(holder_naps=False):
    """Each round is a sleep, a wait that is tried again, and one that only times out."""
    scene, script = Scene(), "main;rb_vm_exec;[libruby.so]"
    sleep, lock = f"{script};{CONDITION}", f"{script};[libruby.so];{CONDITION}"
    for at in range(0, 3000, 300):
        scene.wait(MAIN, at, at + 50, sleep)
        scene.wait(MAIN, at + 50.1, at + 150.1, lock)
        scene.wait(MAIN, at + 150.2, at + 151.2, lock, HOLDER)
        scene.wait(HOLDER, at + 151.3, at + (290 if holder_naps else 170), lock, MAIN)
        scene.wait(MAIN, at + 180, at + 280, lock)
    return findings(scene.end(3000).save(), "--comm", "app")


def time_behind_holder(found):
    return sum(finding["ns"] for finding in found if finding["cause"]["group"] == "holder") / MS


def test_a_stripped_interpreters_lock_has_its_holder_but_a_sleep_before_it_has_none():
    found = interpreter_with_a_stripped_lock()
    # The last wait has no later one to go by.
    assert time_behind_holder(found) == 10 * 101 + 9 * 100
    assert found[0]["inferred"]


def test_a_thread_that_slept_is_not_inferred_to_hold_an_unnamed_lock():
    assert time_behind_holder(interpreter_with_a_stripped_lock(holder_naps=True)) == 10 * 101


def test_a_thread_that_jumps_the_queue_was_not_the_holder_before():
    scene, (early, late, _) = Scene(), WORKERS
    scene.wait(HOLDER, 0, 90, "main;refresh;usleep;nap")
    scene.wait(late, 0, 69, "serve;think;usleep;nap")
    scene.wait(late, 70, 90.5, f"serve;{MUTEX}", HOLDER)
    scene.wait(early, 1, 91, f"serve;{MUTEX}", late)
    first, *rest = held(scene.end(100), "--tid", early[1])
    assert (first["cause"]["group"], first["ns"], first["waits"]) == ("holder", 89 * MS, 1)
    assert not any("think" in finding["text"] for finding in rest)


def test_a_running_end_has_its_function_and_a_runnable_one_its_holder_of_just_then():
    scene = Scene()
    scene.wait(HOLDER, 0, 1, "main;nap")
    scene.preempt(HOLDER, 2, 500, ("batch", 200))
    scene.compute(HOLDER, 500, 800, "main;elsewhere")
    scene.wait(OTHER, 800, 1000, f"serve;{MUTEX}", HOLDER)
    scene.compute(HOLDER, 800, 920, "main;compact;sort")
    scene.preempt(HOLDER, 920, 999, ("encoder", 300))
    running, runnable = held(scene.end(1001), "--comm", "other")
    assert "held by holder, which was running sort under compact" in running["text"]
    assert running["cause"]["site"] == "sort"
    assert "held by holder ← a CPU, mostly held by encoder" in runnable["text"]
    assert (runnable["via"], runnable["cause"]["group"]) == (["holder"], "encoder")


def test_a_rare_stall_has_a_finding_of_its_own_beside_a_larger_one_with_the_same_end():
    scene, at = Scene(), 0
    scene.wait(HOLDER, 0, 0.1, "main;nap")
    for turn in range(1, 1001):
        length, work = (150, "compact") if turn % 250 == 0 else (3, "answer")
        scene.wait(OTHER, at + 0.5, at + length + 0.5, f"serve;{MUTEX}", HOLDER)
        scene.compute(HOLDER, at, at + length, f"main;{work}")
        at += length + 1
    body, tail = held(scene.end(at))
    assert "running answer" in body["text"] and body["max_ns"] == 3 * MS
    assert (
        "running compact" in tail["text"]
        and "rare but long, 4 waits, median 150 ms" in tail["text"]
    )
    assert tail["text"] in run("why", scene.save()).stdout
    assert folded("offcpu", scene.save(), *tail["options"]).total() == tail["ns"] == 600 * MS


def queue_behind(turns):
    """A thread waits for another's work: each turn is a length and a function."""
    scene, at = Scene(), 0
    scene.wait(HOLDER, 0, 0.1, "main;nap")
    for length, work in turns:
        scene.wait(OTHER, at + 0.5, at + length + 0.5, f"serve;{MUTEX}", HOLDER)
        scene.compute(HOLDER, at, at + length, f"main;{work}")
        at += length + 1
    return held(scene.end(at))


def test_a_rare_stall_is_found_though_ordinary_waits_of_every_length_lead_up_to_it():
    counts = {1.5: 600, 3: 200, 6: 100, 12: 50, 24: 25, 48: 12}
    ordinary = [(length, "answer") for length, count in counts.items() for _ in range(count)]
    (body,) = queue_behind(ordinary)
    assert "rare but long" not in body["text"]
    body, tail = queue_behind(ordinary + [(100, "compact")] * 8)
    assert "running answer" in body["text"] and body["max_ns"] == 48 * MS
    assert "running compact" in tail["text"]
    assert "rare but long, 8 waits, median 100 ms" in tail["text"]


def test_the_longest_of_common_slow_waits_are_no_tail():
    (finding,) = queue_behind([(1.5, "answer")] * 60 + [(65, "sync")] * 36 + [(70, "sync")] * 4)
    assert "100 waits" in finding["text"]


def stuck_at(*sites, signal=False):
    scene = Scene()
    for thread, site in zip([HOLDER, OTHER], sites):
        scene.wait(
            thread, 1, 3000 if signal else None, site, ("killer", 500), stack="complete_signal"
        )
        if signal:
            scene.switch(3001, 2, scene.cpu(thread), thread, "X", ("swapper", 0))
    for worker in WORKERS:
        scene.wait(worker, 0, None, f"next_job;{CONDITION}")
    return scene.end(3002)


@pytest.mark.parametrize("signal", [False, True])
def test_threads_that_are_all_stuck_at_locks_are_one_deadlock(signal):
    (only,) = held(stuck_at(f"move_in;{MUTEX}", f"move_out;{MUTEX}", signal=signal))
    assert (only["group"], only["threads"]) == ("holder and other", 2) and only["share"] > 0.99
    assert only["text"].endswith(
        "probably a deadlock: holder for a mutex in move_in, other for a mutex in move_out"
    )


def test_a_holder_that_is_stuck_elsewhere_makes_no_deadlock():
    assert sentences(stuck_at("log;write;full", f"serve;{MUTEX}")) == [
        "holder for room for its write in a full pipe in log (no waker seen); it is stuck there",
        "other for a mutex in serve (no waker seen); it is stuck there",
    ]


def test_a_clients_finding_tells_its_servers_wait_and_a_shell_has_none():
    scene, client, shell = behind_a_sleeper(f"serve;{MUTEX}"), ("client", 200), ("sh", 300)
    for at in range(0, 1000, 100):
        scene.wait(client, at + 0.5, at + 92, "main;fetch_reply;read;recv", OTHER)
    scene.wait(shell, 0, 999, "main;waitpid;wait4", client)
    first, *rest = held(scene)
    assert (
        "client waited 89% of its time for other ← a mutex in serve, held by holder"
        in first["text"]
    )
    assert first["via"] == ["other"] and sum(finding["ns"] for finding in rest) < 30 * MS
    assert "sh" not in [finding["group"] for finding in findings(scene.save())]


def test_a_pipeline_is_told_from_the_stage_that_waits_for_the_disk():
    scene, stages = Scene(), [("cat", 200), ("tr", 300), ("store", 400)]
    for at in range(0, 1000, 100):
        scene.wait(stages[2], at, at + 97, "main;fsync;fsync")
        scene.wait(stages[1], at, at + 98, "main;write;full", stages[2])
        scene.wait(stages[0], at, at + 99, "main;write;full", stages[1])
    assert [f["group"] for f in held(scene.end(1000)) if f["share"] > 0.1] == ["store"]


@pytest.mark.parametrize("starts_empty", [False, True])
def test_a_stage_that_once_waited_in_the_same_function_is_still_a_producer(starts_empty):
    scene, (source, slow, sink) = Scene(), [("source", 200), ("slow", 300), ("sink", 400)]
    if starts_empty:
        scene.wait(slow, 0, 1, "main;stage;read;pipe", source)
    for at in range(0, 1000, 100):
        scene.wait(sink, at + 2, at + 99, "main;stage;read;pipe", slow)
    assert [f["group"] for f in held(scene.end(1000)) if f["share"] > 0.1] == []


def test_threads_of_one_name_have_roles_by_their_outermost_functions():
    scene = Scene()
    scene.wait(("db", 200), 0, 90, "main;helper_main;checkpoints;usleep;nap")
    scene.wait(("db", 300), 0, 90, "main;helper_main;statistics;usleep;nap")
    for tid in 400, 500:
        scene.wait(("db", tid), 0, 40, "main;session;read_query;read;pipe")
        scene.wait(("db", tid), 50, 90, "main;session;run_query;usleep;nap")
    groups = {f["group"]: f["threads"] for f in findings(scene.end(100).save(), "--comm", "db")}
    assert groups == {"db (checkpoints)": 1, "db (statistics)": 1, "db (session)": 2}
    assert {f["group"] for f in findings(scene.save(), "--by", "name", "--comm", "db")} == {"db"}


def test_a_truncated_stack_is_said_with_the_option_that_would_show_it():
    text = run("why", behind_a_sleeper(f"[truncated];reserve;{MUTEX}").save()).stdout
    assert "100% of it has a truncated stack" in text and "record with --stack-copy" in text


def test_the_text_fits_a_screen_and_its_last_line_is_a_command_that_works():
    trace = behind_a_sleeper(f"main;it's(odd);{MUTEX}").save("a b.txt")
    lines = run("why", trace).stdout.splitlines()
    program, *words = shlex.split(lines[-1])
    assert len(lines) <= 24 and program == "wakeflame"
    run(*words)
    assert "refresh" in open("chain.svg").read()


CLIENT, LOOP, BACKEND, CHECK = ("client", 200), ("loop", 300), ("backend", 400), ("check", 500)


def proxied(loop_is_awake=False, computes=False):
    """A health check wakes the loop all the while that the backend has the client's request."""
    scene = Scene()
    for at in range(0, 1000, 100):
        scene.wait(CLIENT, at + 1, at + 93, "main;fetch_reply;read;recv", LOOP)
        scene.wait(LOOP, at + 0.1, at + 0.9, "main;epoll_wait;epoll", CLIENT)
        if computes:
            scene.compute(LOOP, at + 2, at + 92, "main;render")
            scene.wait(LOOP, at + 94, at + 99, "main;epoll_wait;epoll", CHECK)
            continue
        scene.wait(BACKEND, at + 0.1, at + 2, "serve;read;recv", LOOP)
        scene.wait(BACKEND, at + 2.5, at + 91.5, "serve;query;usleep;nap")
        scene.wait(BACKEND, at + 92.2, at + 99.9, "serve;read;recv", LOOP)
        for step in range(3, 90, 22):
            scene.wait(CHECK, at + step, at + step + 20, "main;usleep;nap")
            scene.wait(LOOP, at + step, at + step + 20.5, "main;epoll_wait;epoll", CHECK)
            scene.wait(CHECK, at + step + 21, at + step + 21.5, "main;read;recv", LOOP)
        if not loop_is_awake:
            scene.wait(LOOP, at + 91, at + 92, "main;epoll_wait;epoll", BACKEND)
    return scene.end(1000)


@pytest.mark.parametrize("loop_is_awake", [False, True])
def test_a_request_to_an_event_loop_waits_for_its_errand(loop_is_awake):
    scene = proxied(loop_is_awake)
    first = held(scene, "--comm", "client")[0]
    assert (first["via"], first["cause"]["site"]) == (["loop"], "query (nanosleep)")
    assert (first["ns"], first["waits"], first["inferred"]) == (890 * MS, 10, True)
    exact, by_request = (
        folded("chain", scene.save(), "--comm", "client", *more) for more in ([], ["--requests"])
    )
    assert exact.under("check").total() > 800 * MS and not by_request.under("check")
    assert by_request.under("loop", "[errand]", "--", "backend", "query").total() == 890 * MS
    assert exact.total() == by_request.total()


def test_a_loop_that_computes_has_no_errand():
    first = held(proxied(computes=True), "--comm", "client")[0]
    assert (first["cause"]["group"], first["cause"]["site"]) == ("loop", "render")
    assert not first["inferred"]


@pytest.fixture
def runs():
    site = f"main;reserve;{MUTEX}"
    return [behind_a_sleeper(site, nap=nap).save(f"{nap}.txt") for nap in (41, 61)]


def test_a_base_shows_what_grew_and_what_shrank(runs):
    old, new = runs
    assert (
        "200 ms  grew, from 400 ms to 600 ms: other waited for a mutex"
        in run("why", new, "--base", old).stdout
    )
    assert "200 ms  shrank, from 600 ms to 400 ms: other" in run("why", old, "--base", new).stdout
    base = json.loads(run("why", new, "--base", old, "--json").stdout)["base"]
    assert (base["held_ns"], base["base_held_ns"]) == (610 * MS, 410 * MS)
    assert (base["changes"][0]["ns"], base["changes"][0]["base_ns"]) == (600 * MS, 400 * MS)


def test_growth_past_the_limit_is_status_3(runs):
    old, new = runs
    done = run("why", new, "--base", old, "--fail-above", "48.5", status=3)
    assert "grew by 48.8%" in done.stderr and "What held work up" in done.stdout
    run("why", new, "--base", old, "--fail-above", "49%")
    run("why", old, "--base", new, "--fail-above", "0")
    assert "needs --base" in run("why", new, "--fail-above", "5", status=2).stderr
    assert "percentage" in run("why", new, "--base", old, "--fail-above", "x", status=2).stderr
    assert "none.wft" in run("why", new, "--base", "none.wft", status=1).stderr


def test_the_base_is_never_overwritten(runs):
    old, new = runs
    run("why", new, "--base", old, "-o", old, status=2)
    run("why", "--base", old, "--save", old, "--", "true", status=2)
    assert findings(old)
