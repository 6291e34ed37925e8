# shellcheck shell=dash
# A light writer beside hogs on one slow disk: whole, in partitions, and through device-mapper.

umount /data
printf 'o\nn\np\n1\n\n+8M\nn\np\n2\n\n\nw\n' | fdisk /dev/vda >/dev/null
insmod /spare/dm-mod.ko
copy_kallsyms

# share NAME WRITERS_DEVICE HOGS_DEVICE: the writer's waits without the hogs are its own share.
share() {
	# A throttle allows a burst first.
	workload write-pages 100 warm-up "$2"
	record "$1-alone" -- workload write-pages 100 writer "$2"
	for place in 1 2 3; do
		workload flood $place hog "$3" &
		hogs="$hogs $!"
	done
	record "$1" -- workload write-pages 30 writer "$2"
	# shellcheck disable=SC2086 # several words
	kill $hogs
	wait
	hogs=
}

share partitions /dev/vda1 /dev/vda2
for number in 1 2; do
	dmsetup create "part$number" --noudevsync --table "0 12288 linear /dev/vda$number 0"
done
share mapped /dev/dm-0 /dev/dm-1
dmsetup remove_all --noudevsync
share whole /dev/vda /dev/vda
