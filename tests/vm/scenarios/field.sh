# shellcheck shell=dash
# Runs a case of tests/field in a root that borrows the host's /usr, read-only.

out=$PWD
for module in netfs fscache 9pnet 9pnet_virtio 9p; do insmod "/spare/$module.ko"; done
mkdir /borrowed
mount -t tmpfs root /borrowed
cd /borrowed || exit
tar -xf /case.tar
mkdir usr proc sys dev out slow tmp run var /dev/shm
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 usr usr
for folder in bin sbin lib lib64; do ln -s usr/$folder $folder; done
mount -t cgroup2 cgroup /sys/fs/cgroup
mount -t tracefs tracefs "$TRACEFS"
mount -t tmpfs shm /dev/shm
ln -s /proc/self/fd /dev/fd
for folder in proc sys dev; do mount -o rbind /$folder $folder; done
mount -o bind "$out" out
mount -t ext4 /dev/vdc slow
chmod 1777 tmp slow
cp /bin/wakeflame-record field
ip link set lo up
chroot . /bin/bash /field/inside.sh
