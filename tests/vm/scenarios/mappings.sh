# shellcheck shell=dash
# Code that is not where it seems to be, JIT code that changes, and threads that slip away.
# A recording is slow to start, so the cases share them, each under a thread name of its own.

cat >/tmp/replacing <<'END'
workload replace-code append
workload replace-code rewrite
END

cat /tmp/replacing - >/tmp/cases <<'END'
env >environment
for how in named-at-exit in-child in-memfd after-file; do workload compiled $how; done
workload move-code protect
workload move-code writable
workload from-memfd job nap-as memfd
for _ in 1 2 3 4 5; do
	cp /bin/workload /tmp/probe
	/tmp/probe nap-as deleted
	rm /tmp/probe
done
workload uring
/tmp/set-id split 200
/tmp/set-id as-nobody /bin/workload brief 50000
workload exec-from-thread /bin/workload nap-as not-set-id
END

cp /bin/workload /tmp/set-id
chgrp 65534 /tmp/set-id
chmod g+s /tmp/set-id
step perf env NODE_OPTIONS=--no-warnings PYTHONPERFSUPPORT=0 \
	wakeflame why --jit --only --save perf.wft -- sh /tmp/cases

workload move-code forever &
eventually pidof forever
record ftrace --user-stacks ftrace -- sh -c 'env >plain-environment; . /tmp/replacing'
kill $!
