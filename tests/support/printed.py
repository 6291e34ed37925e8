"""Stacks as other tools print them, each with the lines that it should give."""

BCC_PROFILE = """\
Sampling at 49 Hertz of all threads by user + kernel stack for 5 secs.

    ffffffff81000010 vfs_write
    ffffffff81000020 do_syscall_64
    --
    7f00aa001230     write
    b'main'
    -                Web Content (41)
        10

    std::map<int, int>::at(int const&)
    main
    -                app (40)
        30

"""
BCC_OFFWAKE = """\
Tracing blocked time (us) by user + kernel off-CPU and waker stack for 5 secs.
    waker:           server 12
    write
    try_to_wake_up
    --               --
    schedule
    read
    target:          client 11
        700

"""
BCC_COUNT = """\
Tracing 1 functions for "submit_bio"... Hit Ctrl-C to end.
^C
  submit_bio+0x1
  ext4_sync+0x4c
    db [7]
    3

Detaching...
"""
BPFTRACE = """\
Attaching 2 probes...

@[
    vfs_write+19
    entry_SYSCALL_64_after_hwframe+118
,
    write+16
    main+160
, app]: 4
@[,
    operator+(int)+7
    main+9
, app]: 5
@[
    do_idle+619
, , swapper/1]: 6
@calls[app]: 9
"""
BPFTRACE_USER_FIRST = """\
@ns[app, 7,
\t7f5c6c860a70 write+16 (/lib/libc.so.6)
\t7f5c6c79024a 0x7f5c6c79024a ([unknown])
,
    pipe_write+0
    vfs_write+942
]: 2
"""
GO_GOROUTINES = """\
goroutine profile: total 9
7 @ 0x43a 0x44b 0x45c
# labels: {"job":"x"}
#\t0x44a\tsync.(*Mutex).Lock+0x31\t\t/go/src/sync/mutex.go:90
#\t0x45b\tmain.await+0x31\t\t\t/app/main.go:14

2 @ 0x46d
#\t0x46c\tmain.main+0x1\t/app/main.go:20

"""
GO_BLOCKS = """\
--- contention:
cycles/second=2000000000
5000 3 @ 0x44b 0x45c
#\t0x44a\truntime.chanrecv1+0x17\t/go/src/runtime/chan.go:442
#\t0x45b\tmain.main+0x31\t/app/main.go:14

"""
PERF_REPORT = """\
# Total Lost Samples: 0
#
# Samples: 50  of event 'cycles:P'
#
# Overhead       Samples  Command      Symbol
# ........  ............  ...........  ........
#
    80.00%            40  Web Content  [.] leaf
30 leaf;draw;loop
7 leaf;loop
    20.00%            10  app          [k] idle
10 idle;rest
"""

EXAMPLES = {
    "bcc profile": (
        BCC_PROFILE,
        {
            "Web Content;main;write;do_syscall_64;vfs_write": 10,
            "app;main;std::map<int, int>::at(int const&)": 30,
        },
    ),
    "bcc offwaketime": (BCC_OFFWAKE, {"client;read;schedule;--;try_to_wake_up;write;server": 700}),
    "bcc stackcount": (BCC_COUNT, {"db;ext4_sync;submit_bio": 3}),
    "bpftrace": (
        BPFTRACE,
        {
            "app;main;write;entry_SYSCALL_64_after_hwframe;vfs_write": 4,
            "app;main;operator+(int)": 5,
            "swapper/1;do_idle": 6,
        },
    ),
    "bpftrace user first": (
        BPFTRACE_USER_FIRST,
        {"app;7;0x7f5c6c79024a;write;vfs_write;pipe_write": 2},
    ),
    "go goroutines": (GO_GOROUTINES, {"main.await;sync.(*Mutex).Lock": 7, "main.main": 2}),
    "go blocks": (GO_BLOCKS, {"main.main;runtime.chanrecv1": 2500}),
    "perfreport": (
        PERF_REPORT,
        {
            "Web Content;loop;draw;leaf": 30,
            "Web Content;loop;leaf": 7,
            "Web Content;[smaller stacks]": 3,
            "app;rest;idle": 10,
        },
    ),
}
