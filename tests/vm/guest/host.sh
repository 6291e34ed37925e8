# shellcheck shell=dash
# What the scenarios of a host share, in dom0 and under KVM. Its guests run scenarios/serve.sh.

is_xen() {
	[ -e /sys/hypervisor/guest_type ]
}

# start_xen_guest NAME CPUS DISK...
start_xen_guest() {
	local name=$1 cpus=$2 disks=
	shift 2
	for letter in a b c d; do
		[ $# = 0 ] && break
		disks="$disks'$1,raw,xvd$letter,rw',"
		shift
	done
	xl create -q /guest.cfg "name='$name'" "vcpus=$(echo "$cpus" | tr , '\n' | wc -l)" \
		"cpus=['$(echo "$cpus" | sed "s/,/','/g")']" "disk=[$disks]" || exit
	local key
	key=/local/domain/$(xl domid "$name")/console/tty
	eventually sh -c "xenstore-read $key | grep -q ."
	ln -s "$(xenstore-read "$key")" "/tmp/$name.in"
	ln -s "$(xenstore-read "$key")" "/tmp/$name.out"
}

start_kvm_guest() {
	local name=$1 cpus=$2 disks=
	shift 2
	for disk; do
		disks="$disks -drive file=$disk,if=virtio,format=raw,cache=none,aio=native"
	done
	mkfifo "/tmp/$name.in" "/tmp/$name.out"
	# Exits are slow here, so the guest does without the old timers and the scan of every bus.
	# shellcheck disable=SC2086 # several words
	taskset -c "$cpus" qemu-system-x86_64 -name "$name,debug-threads=on" -L /firmware -daemonize \
		-machine pc,accel=kvm,hpet=off,pit=off -cpu qemu64,+tsc-deadline,+arat,+x2apic \
		-m 384 -nodefaults -display none -no-reboot -serial "pipe:/tmp/$name" $disks \
		-kernel /domu/vmlinuz -initrd /domu/initrd \
		-append "console=ttyS0 pci=noearly,lastbus=0 $(cat /domu/arguments)" || exit
}

# start_guest NAME CPUS DISK...: CPUS has the physical one for each vCPU, with commas between
start_guest() {
	if is_xen; then start_xen_guest "$@"; else start_kvm_guest "$@"; fi
	inside "$1" || exit
}

# inside NAME [COMMAND...]: returns when that has ended in the guest; fails if the guest has
inside() (
	name=$1
	shift
	exec <"/tmp/$name.out"
	[ $# = 0 ] || echo "$*" >"/tmp/$name.in"
	while read -r line; do
		case $line in *@done*) exit ;; esac
		echo "$name: $line" >/dev/console
	done
	exit 1
)

# together NAME COMMAND...: records it in the guest, and the whole host meanwhile
together() {
	local name=$1 xentrace=
	shift
	if is_xen; then
		xentrace -D -S 512 -e 0x21000 "$name.xentrace" >/dev/null &
		xentrace=$!
	fi
	begin "$name" --user-stacks none
	inside guest record "$name" --user-stacks none -- "$@"
	finish "$name" INT
	[ -z "$xentrace" ] || { kill "$xentrace" && wait "$xentrace"; }
}

# compete COMMAND...: runs that in the background until `give_up`
compete() {
	"$@" >/dev/null &
	competitors="$competitors $!"
}

give_up() {
	# shellcheck disable=SC2086 # several
	kill $competitors && wait $competitors
	competitors=
}

# The guest leaves its results on the disk that the host's then overwrite.
collect_guest() {
	inside guest stop
	tar -xf /dev/vdb
}

copy_kallsyms
if is_xen; then
	# shellcheck source=tests/vm/guest/xen-daemons.sh
	. /guest/xen-daemons.sh
else
	real_kallsyms
	for module in irqbypass kvm ccp kvm-amd; do insmod "/spare/$module.ko"; done
	copy_kallsyms
fi
# Where there are two CPUs, the tracers keep away from that of the guest's first vCPU.
taskset -p 1 $$ >/dev/null
