"""Writes what `perf script` prints for threads that each have a CPU, and run unless they wait."""

import pathlib

TIMER = ("swapper", 0)
KERNEL = dict(
    futex="__x64_sys_futex;futex_wait",
    nap="__x64_sys_clock_nanosleep;do_nanosleep",
    epoll="__x64_sys_epoll_wait;do_epoll_wait",
    recv="ksys_read;sock_read_iter;unix_stream_read_generic",
    pipe="ksys_read;pipe_read",
    full="ksys_write;pipe_write",
    accept="__x64_sys_accept;unix_accept",
    fsync="__x64_sys_fsync;io_schedule",
    wait4="__x64_sys_wait4;do_wait",
)


class Scene:
    """Times are in ms. A thread is (name, tid); those of one hundred share a process.

    A site is the user frames, outermost first, and then a key of KERNEL, with ';' between.
    """

    def __init__(self):
        self.events, self.cpus = [], {}

    def cpu(self, thread):
        return self.cpus.setdefault(thread, len(self.cpus))

    def add(self, ms, rank, cpu, thread, text, kernel="", user=()):
        frames = [
            f"ffffffff81000010 {name} ([kernel.kallsyms])" for name in kernel.split(";")[::-1]
        ]
        frames = frames * bool(kernel) + [f"401010 {name} (/bin/app)" for name in user[::-1]]
        name, tid = thread
        head = f"{name} {tid // 100 * 100}/{tid} [{cpu:03}] {10 + ms / 1000:.9f}: {text}\n"
        self.events.append((ms, rank, head + "".join(f"\t{frame}\n" for frame in frames) + "\n"))

    def switch(self, ms, rank, cpu, previous, state, following, *stacks):
        text = "sched:sched_switch: prev_comm={} prev_pid={} prev_prio=120 prev_state={} ==> "
        text += "next_comm={} next_pid={} next_prio=120"
        self.add(ms, rank, cpu, previous, text.format(*previous, state, *following), *stacks)

    def wake(self, ms, thread, by, stack="try_to_wake_up"):
        text = f"sched:sched_waking: comm={thread[0]} pid={thread[1]} prio=120 target_cpu=000"
        timer = "asm_sysvec_apic_timer_interrupt;hrtimer_interrupt;hrtimer_wakeup;try_to_wake_up"
        cpu = self.cpu(thread if by == TIMER else by)
        self.add(ms, 0, cpu, by, text, timer if by == TIMER else stack)

    def wait(self, thread, start, end, site, by=TIMER, **waking):
        """With no `end`, it is never woken."""
        *user, call = site.split(";")
        state, cpu = "D" if call == "fsync" else "S", self.cpu(thread)
        self.switch(
            start, 2, cpu, thread, state, TIMER, KERNEL[call] + ";schedule;__schedule", user
        )
        if end is not None:
            self.wake(end, thread, by, **waking)
            self.switch(end, 1, cpu, TIMER, "R", thread)

    def preempt(self, thread, start, end, holder):
        self.switch(start, 2, self.cpu(thread), thread, "R", holder, "preempt_schedule;__schedule")
        self.switch(end, 1, self.cpu(thread), holder, "I", thread, "schedule;__schedule")

    def compute(self, thread, start, end, frames):
        for ms in range(int(start) + 1, int(end), 2):
            self.add(ms, 1, self.cpu(thread), thread, "1000000 cpu-clock:", "", frames.split(";"))

    def end(self, ms):
        self.switch(ms, 3, self.cpu(("last", 9900)), TIMER, "R", ("last", 9900))
        return self

    def save(self, path="scene.txt"):
        self.events.sort(key=lambda event: event[:2])
        pathlib.Path(path).write_text("".join(text for *_, text in self.events))
        return path
