# shellcheck shell=dash
# In dom0. The guest's disks are a partition, a volume and a file. The first two are on a slow disk,
# whose third partition is the hogs'.

insmod /spare/dm-mod.ko
insmod /spare/loop.ko
# shellcheck source=tests/vm/guest/host.sh
. /guest/host.sh
dmsetup create volume --noudevsync --table "0 16384 linear /dev/vdc2 4096"
dd if=/dev/zero of=/data/image bs=1M count=2
losetup /dev/loop0 /data/image
start_guest guest 1,0 /dev/vdc1 /dev/vdb /dev/dm-0 /dev/loop0
step doctor "$TOOL" doctor

together disk-alone workload commit 100 writer /data/log
for place in 1 2; do compete workload flood $place hog /dev/vdc3; done
together disk workload commit 10 writer /data/log
writers="for cpu in 1 2 1 2; do taskset \$cpu workload write-pages 30 writer /dev/xvdc & done; wait"
together volume sh -c "'$writers'"
give_up
together file workload write-pages 200 writer /dev/xvdd

burn="sh -c 'grep ^cpu0 /proc/stat; taskset 1 workload spin 3000 burner; grep ^cpu0 /proc/stat'"
together cpu-alone "$burn"
compete taskset 2 workload spin 600000 hog
together cpu "$burn"
inside guest record estimated --only --user-stacks none -- "$burn"
give_up

start_guest rival 0
inside rival 'workload spin 600000 hidden &'
compete taskset 2 workload spin 600000 hog
together two sh -c "'taskset 1 workload spin 3000 left & taskset 2 workload spin 3000 right; wait'"
give_up
xl destroy rival
collect_guest
