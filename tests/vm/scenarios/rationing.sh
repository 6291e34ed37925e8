# shellcheck shell=dash
# Storms under default settings, and over loopback.

copy_kallsyms
ip link set lo up

record default -- workload lockstep 20000
record only --only --budget 2000 -- sh -c 'workload chain 150 & workload storm 3000; wait'
record volley --budget 1000 -- workload volley 6000
record volley-only --only --budget 1000 -- workload volley 6000
record volley-blind --budget 1000 --without tcp -- workload volley 3000
