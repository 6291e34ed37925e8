#!/bin/bash
# Usage: cross.sh armhf|s390x BUILD PYTEST...
# Builds the analyzer for another architecture, and runs its tests under qemu-user.
set -euo pipefail

arch=$1 out=$2/cross/$1
shift 2
case $arch in
armhf) triplet=arm-linux-gnueabihf ;;
s390x) triplet=s390x-linux-gnu ;;
*) echo "cross.sh: no compiler is known for $arch" >&2 && exit 2 ;;
esac
sysroot=$(tests/vm/fetch-guests libraries "$arch")
libraries=$sysroot/usr/lib/$triplet:$sysroot/lib/$triplet

${MAKE:-make} O="$out" CROSS_COMPILE="$triplet-" DEBIAN_SYSROOT="$sysroot" \
	CPPFLAGS="-isystem $sysroot/usr/include" LDFLAGS="-Wl,-rpath-link,$libraries" all unit-programs

mkdir -p "$out/emulated/tests"
for program in "$out/wakeflame" "$out"/tests/test_*; do
	wrapper=$out/emulated/${program#"$out"/}
	printf '#!/bin/sh\nexec %q -L /usr/%s -E LD_LIBRARY_PATH=%q -E GCONV_PATH=%q %q "$@"\n' \
		"$(command -v "qemu-${triplet%%-*}")" "$triplet" "$libraries" \
		"$sysroot/gconv" "$program" >"$wrapper"
	chmod +x "$wrapper"
done

# Those left out need the native compiler, a cap on memory that the emulator would pass, and
# libdebuginfod.
WAKEFLAME_PROGRAM=$out/emulated/wakeflame "$@" tests/unit tests/cli tests/release/test_old_files.py \
	--ignore tests/cli/test_build.py --ignore tests/cli/test_limits.py \
	--ignore tests/cli/test_debuginfod.py
