# shellcheck shell=dash
# The main job, on a small system.

record chain -- workload chain 25
record deep -- workload deep 40
