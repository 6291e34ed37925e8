# shellcheck shell=dash
# On a KVM host. The guest's disk is a partition of a slow one, whose third partition is the hogs'.

# shellcheck source=tests/vm/guest/host.sh
. /guest/host.sh
start_guest guest 0 /dev/vdc1 /dev/vdb
step doctor "$TOOL" doctor

for place in 1 2; do compete workload flood $place hog /dev/vdc3; done
together disk workload commit 10 writer /data/log
give_up

compete workload spin 600000 hog
together cpu "sh -c 'grep ^cpu0 /proc/stat; workload spin 3000 burner; grep ^cpu0 /proc/stat'"
give_up
collect_guest
