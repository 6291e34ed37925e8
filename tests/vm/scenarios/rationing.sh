# shellcheck shell=dash
# Storms under default settings, and over loopback.

copy_kallsyms
ip link set lo up

record default -- workload lockstep 30000
record quiet -- workload chain 20
record only --only -- sh -c 'workload chain 70 & workload storm 1500; wait'
record hiring --only -- workload hire 4
record volley -- workload volley 12000
record volley-only --only -- workload volley 12000
record volley-blind --without tcp -- workload volley 4000
