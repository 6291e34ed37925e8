# shellcheck shell=dash
# On a kernel booted with highres=off and nohz_full=1.

record burn -- taskset 1 workload burn 2000
record forced --tick hrtimer -- true
record tickless --only -- taskset 2 workload split 500
