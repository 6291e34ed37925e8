# shellcheck shell=bash
# Runs in the guest: starts the case, records it, and asks it what it measured.
export PATH=/case:/field:/usr/sbin:/usr/bin HOME=/tmp
cd /case || exit
mkdir /tmp/names /tmp/waits

# await COMMAND...: retries for up to three minutes
await() {
	local deadline=$((SECONDS + 180))
	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || { echo "gave up on: $*" && exit 1; }
		sleep 0.5
	done
}

# spawn NAME PROGRAM [ARGUMENT...]: starts it under that name. It prints its waits, in ms, one a line.
spawn() {
	[[ -L /tmp/names/$1 ]] || ln -s "$(command -v "$2")" "/tmp/names/$1"
	"/tmp/names/$1" "${@:3}" >>"/tmp/waits/$1" &
}

# cgroup CONTROLLER PATH: makes the cgroup and its parents, with the controller on in each
cgroup() {
	local folder=/sys/fs/cgroup part
	for part in ${2//\// }; do
		echo "+$1" >"$folder/cgroup.subtree_control"
		folder+=/$part
		mkdir -p "$folder"
	done
}

has_lines() {
	local lines
	mapfile lines <"$1" && ((${#lines[@]} >= $2))
}

# warm NAME COUNT: returns when NAME has printed so many lines
warm() {
	await has_lines "/tmp/waits/$1" "$2"
}

# waits FILE...: sums up the waits that were printed since the recorder started
waits() {
	awk -v span=$(((${EPOCHREALTIME/./} - began) / 1000)) '
		{ count[FILENAME]++; sum[FILENAME] += $1 }
		END {
			for (file in count) {
				name = file; sub(".*/", "", name)
				printf "%s: %d waits of %.0f ms on average; %.2f threads waiting at a time\n",
					name, count[file], sum[file] / count[file], sum[file] / span
			}
		}' "$@"
}

truth() {
	waits /tmp/waits/*
}

seconds=10 command=()
# shellcheck source=/dev/null
. ./case.sh
# The emulated recorder is busy naming frames, so it gets a CPU of its own.
last=$(($(nproc) - 1))
taskset -pc 0-$((last - 1)) $$ >/dev/null
start
for file in /tmp/waits/*; do : >"$file"; done
began=${EPOCHREALTIME/./}
span=(-d "$seconds")
[[ ${#command[@]} == 0 ]] || span=(-- taskset -c "0-$((last - 1))" "${command[@]}")
taskset -c $last wakeflame-record -o /out/trace.wft "${span[@]}" 2>/out/record.log
truth >/out/truth
