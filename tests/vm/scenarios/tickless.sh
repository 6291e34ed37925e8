# shellcheck shell=dash
# On a kernel booted with nohz_full=1.

record tickless -- taskset 2 workload split 1500
record tickless-bare --user-stacks none --only -- taskset 2 workload split 1500
record tickless-ftrace --user-stacks ftrace -- true
step doctor "$TOOL" doctor
