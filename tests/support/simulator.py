"""A small scheduler that writes a trace and knows the truth about it."""

import collections
import dataclasses
import random

from support.tracedat import HARDIRQ, IDLE, SOFTIRQ, Trace

STUB = "asm_common_interrupt"


@dataclasses.dataclass
class Span:
    kind: str
    start: int
    end: int = None
    stack: str = None  # set for the parts of a wait
    hop: str = None
    waker: "Thread" = None
    cpu: int = None
    state: str = None  # of a blocked one


@dataclasses.dataclass(eq=False)
class Thread:
    name: str
    tid: int
    parent: "Thread" = None
    leader: "Thread" = None
    spans: list = dataclasses.field(default_factory=list)

    @property
    def id(self):
        return self.name, self.tid

    @property
    def state(self):
        return self.spans[-1].kind if self.spans[-1].end is None else "dead"

    def become(self, kind, time, **details):
        if self.spans:
            self.spans[-1].end = time
        if kind != "dead":
            self.spans.append(Span(kind, time, **details))


class Simulation:
    def __init__(self, seed, steps=1500, lossy=False, longest_tick=50):
        self.longest_tick = longest_tick
        self.random = random.Random(seed)
        self.cpus = self.random.randint(1, 4)
        self.trace, self.time = Trace(cpus=self.cpus), 0
        self.running, self.threads, self.free_tids = [None] * self.cpus, [], []
        self.shared_names = seed % 2
        self.gap_cpu, self.handlers = None, collections.Counter()
        self.begin()
        actions = [self.sleep] * 5 + [self.wake] * 5 + [self.preempt] * 3 + [self.interrupt] * 2
        actions += [self.fork, self.exit, self.exec] + [self.lose] * lossy
        for _ in range(steps):
            cpu = self.random.randrange(self.cpus)
            self.tick()
            (self.random.choice(actions) if self.running[cpu] else self.idle)(cpu)
        if self.gap_cpu is not None:
            self.lose(self.gap_cpu)
        self.trace.other(self.tick(), 0, self.current(0))
        for thread in self.threads:
            thread.spans[-1].end = thread.spans[-1].end or self.time

    def tick(self):
        self.time += self.random.randint(1, self.longest_tick)
        return self.time

    def current(self, cpu):
        return self.running[cpu].id if self.running[cpu] else IDLE

    def pick(self, state):
        # The first thread is seldom woken, so that its waits span whole blocks of others' spans.
        rare = self.random.random() < 0.02
        found = [t for t in self.threads[not rare and state == "blocked" :] if t.state == state]
        return self.random.choice(found) if found else None

    def new_thread(self, parent=None):
        number = len(self.threads)
        tid = self.free_tids.pop() if self.free_tids else 100 + number
        thread = Thread(f"t{number % 3 if self.shared_names else number}", tid, parent)
        thread.leader = thread
        self.threads.append(thread)
        return thread

    def begin(self):
        for cpu in range(self.cpus):
            self.trace.other(0, cpu)
        for _ in range(6):
            thread = self.new_thread()
            self.trace.switch(0, 0, IDLE, "R", thread.id)
            self.trace.switch(0, 0, thread.id, "S", IDLE, "start")
            thread.become("blocked", 0, stack="start")

    def switch(self, cpu, state):
        previous, following = self.running[cpu], self.pick("runnable")
        stack = self.random.choice(["lock", "read;pipe"]) if state in "SD" else "preempted"
        self.trace.switch(
            self.time, cpu, self.current(cpu), state, following.id if following else IDLE, stack
        )
        if previous:
            kind = {"R": "runnable", "X": "dead"}.get(state, "blocked")
            previous.become(kind, self.time, stack=stack, state=state)
        if following:
            following.spans[-1].cpu = cpu
            following.become("running", self.time, cpu=cpu)
        self.running[cpu] = following

    def sleep(self, cpu):
        self.switch(cpu, self.random.choice("SD"))

    def preempt(self, cpu):
        if self.pick("runnable"):
            self.switch(cpu, "R")

    def idle(self, cpu):
        self.switch(cpu, "R") if self.pick("runnable") else self.interrupt(cpu)

    def wake(self, cpu, context=0, hop=None):
        woken, stack = self.pick("blocked"), f"bystander;{STUB};wake" if hop else "wake"
        if not woken:
            return
        self.trace.waking(self.tick(), cpu, self.current(cpu), woken.id, stack, context)
        blocked = woken.spans[-1]
        blocked.hop = f"--;wake;{STUB};{hop}" if hop else f"--;wake;{self.running[cpu].name}"
        blocked.waker = None if hop else self.running[cpu]
        woken.become("runnable", self.time, stack=blocked.stack, hop=blocked.hop)

    def interrupt(self, cpu):
        """A hard interrupt inside a soft one. Each wakes a thread."""
        current, entered = self.current(cpu), self.time
        self.trace.softirq(entered, cpu, current, 3, "entry")
        nested = self.tick()
        self.trace.irq(nested, cpu, current, 9, "disk")
        self.wake(cpu, HARDIRQ, "[irq disk]")
        self.trace.irq(self.tick(), cpu, current, 9)
        hard = self.time - nested
        self.wake(cpu, SOFTIRQ, "[softirq NET_RX]")
        self.trace.softirq(self.tick(), cpu, current, 3, "exit")
        self.handlers.update(
            {"[hardirq];disk": hard, "[softirq];NET_RX": self.time - entered - hard}
        )

    def fork(self, cpu):
        if self.gap_cpu is not None or sum(t.state != "dead" for t in self.threads) > 10:
            return
        parent, same_process = self.running[cpu], self.random.random() < 0.5
        child = self.new_thread(parent)
        child.leader = parent.leader if same_process else child
        self.trace.fork(self.time, cpu, parent.id, child.id, same_process)
        child.become("runnable", self.time)

    def exit(self, cpu):
        thread = self.running[cpu]
        if self.gap_cpu is None and thread.parent:
            self.trace.record(self.time, cpu, thread.tid, "sched_process_exit", *thread.id)
            self.switch(cpu, "X")
            self.free_tids.append(thread.tid)

    def exec(self, cpu):
        """A thread that is not the leader takes over the tid of one that has exited."""
        thread, old_tid = self.running[cpu], self.running[cpu].tid
        if self.gap_cpu is not None:
            return
        if thread.leader.state == "dead" and thread.leader.tid in self.free_tids:
            self.free_tids.remove(thread.leader.tid)
            thread.tid = thread.leader.tid
        thread.leader = thread
        self.trace.record(
            self.time, cpu, thread.tid, "sched_process_exec", "/bin/x", thread.tid, old_tid
        )

    def lose(self, cpu):
        """Starts a gap, or ends the open one by dropping what its CPU has recorded since."""
        if self.gap_cpu is None:
            if self.random.random() < 0.1:
                self.gap_cpu, self.kept = cpu, len(self.trace.records["", cpu])
            return
        cpu, self.gap_cpu = self.gap_cpu, None
        del self.trace.records["", cpu][self.kept :]
        self.trace.lose(cpu, 1)
        self.trace.other(self.time, cpu, self.current(cpu))

    def spans(self):
        return [(thread, span) for thread in self.threads for span in thread.spans]

    def sum(self, line_of):
        """The time of each line that `line_of(thread, span)` gives."""
        lines = collections.Counter()
        for thread, span in self.spans():
            lines[line_of(thread, span)] += span.end - span.start
        return {line: time for line, time in lines.items() if line and time}

    def follow(self, lines, steps, hop, waker, start, end, depth):
        """The definition of a chain, followed to the letter and with no shortcut."""

        def go_on(doing, next_hop, next_waker, start, end):
            step = ";".join(filter(None, [hop, doing]))
            longer = steps if len(steps) > 1 and steps[-1] == step else steps + [step]
            if start >= end:
                return
            if len(longer) > depth + 1:
                lines[";".join(steps + ["[depth limit]"])] += end - start
            elif next_hop:
                self.follow(lines, longer, next_hop, next_waker, start, end, depth)
            else:
                lines[";".join(longer)] += end - start

        if not waker:
            return go_on(None, None, None, start, end)
        if waker.parent:
            fork = f"--;[fork];{waker.parent.name}"
            go_on(None, fork, waker.parent, start, min(end, waker.spans[0].start))
        for span in waker.spans:
            go_on(*doing(span), max(start, span.start), min(end, span.end))

    def chains(self, depth):
        lines = collections.Counter()
        for thread, span in self.spans():
            start = f"{thread.name};{span.stack}"
            if span.kind == "blocked" and span.hop:
                self.follow(lines, [start], span.hop, span.waker, span.start, span.end, depth)
            elif span.stack:
                ending = "[runqueue]" if span.kind == "runnable" else "[no waker]"
                lines[f"{start};{ending}"] += span.end - span.start
        return +lines

    def critical(self, followed, start, end, depth=16):
        """The definition of the critical path, with the followed thread's family as the target."""

        def is_member(thread):
            return thread and (thread.leader is followed.leader or is_member(thread.parent))

        lines, thread = collections.Counter(), followed
        while end > start:
            span = next((s for s in thread.spans if s.start < end <= s.end), None)
            if not span:
                thread = thread.parent if is_member(thread.parent) else followed
                continue
            frames, hop, waker = doing(span)
            if is_member(waker) and span.state != "D":
                thread = waker
                continue
            if thread is not followed:
                frames = f"--;{thread.name};{frames}"
            elif span.kind == "runnable" and span.stack:
                frames = f"{span.stack};{frames}"
            line, since = f"{followed.name};{frames}", max(start, span.start)
            if hop:
                self.follow(lines, [line], hop, waker, since, end, depth)
            else:
                lines[line] += end - since
            end = since
        return +lines


def doing(span):
    """A span's frames in a chain, and the hop and the thread that it goes on with."""
    if span.kind != "blocked":
        return "[running]" if span.kind == "running" else "[runqueue]", None, None
    return (span.stack if span.hop else f"{span.stack};[no waker]"), span.hop, span.waker
