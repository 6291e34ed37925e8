# shellcheck shell=bash disable=SC2034
# Rust: readers wait for an RwLock whose writer keeps it across an fsync on a slow disk. A channel's consumers idle.
disk_limits=throttling.iops-write=10

build() { rustc -O catalog.rs; }

start() {
	spawn catalog catalog
	warm catalog 20
}
