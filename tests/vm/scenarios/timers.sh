# shellcheck shell=dash
# On a kernel booted with highres=off and nohz_full=1.

record burn -- taskset 1 workload burn 2000
record tickless -- taskset 2 workload split 2000
record tickless-bare --user-stacks none --only -- taskset 2 workload split 2000
record tickless-ftrace --user-stacks ftrace -- true
record forced --tick hrtimer -- true
step doctor "$TOOL" doctor
