# shellcheck shell=dash
# In a Xen guest of any type: wakings by its disk and by its timer.

copy_kallsyms
step doctor "$TOOL" doctor
echo 3 >/proc/sys/vm/drop_caches
record disk -- sh -c 'cat /data/netfilter/* >/dev/null 2>&1; true'
record demo -- workload demo
