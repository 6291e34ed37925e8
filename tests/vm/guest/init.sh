#!/bin/busybox sh
# shellcheck shell=dash
# A guest's first process: runs each scenario in a folder of its own, and packs the folders onto
# the second disk. tracefs is left for the recorder to mount.
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts 2>/dev/null
for module in /modules/*.ko; do insmod "$module" 2>/dev/null; done

for _ in $(seq 100); do
	for disk in /dev/xvd /dev/vd; do [ -b "${disk}b" ] && break 2; done
	usleep 100000
done

if [ -f /domu.cfg ]; then
	sh /guest/dom0.sh
else
	[ "$(nproc)" = 1 ] || sh /guest/pin-tracepoints.sh
	mount -t ext4 "${disk}a" /data
	for scenario in /scenarios/*.sh; do
		name=$(basename "$scenario" .sh)
		mkdir "/out/${name#*-}"
		(cd "/out/${name#*-}" && timeout "${SCENARIO_SECONDS:-1500}" sh -c ". /guest/helpers.sh; . $scenario" >log 2>&1)
		umount /proc/kallsyms 2>/dev/null
		echo "$name ended with status $? at $(cut -d' ' -f1 /proc/uptime) s"
	done
	tar -cf "${disk}b" -C /out .
fi
sync
reboot -f
