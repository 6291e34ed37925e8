# shellcheck shell=dash
# In a guest whose clock counts instructions, so that it drops no tick.

copy_kallsyms

record hrtimer -- workload burn 2000
record interrupt --tick interrupt --without irq -- sh -c 'workload chain 50 & workload burn 2000; wait'
record frequency -F 997 -- workload-dynamic split 2000
for method in perf ftrace; do
	record "$method" --user-stacks $method -- workload-dynamic split 8000
done
record storm --budget 2000 -- workload storm 5000
