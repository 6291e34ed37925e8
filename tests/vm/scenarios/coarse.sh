# shellcheck shell=dash
# On a clock that moves only at a tick, so that most events tie.

record budget --budget 5000 -- workload chain 300
record only --only -- workload chain 50
