# shellcheck shell=bash disable=SC2034
# The urgent control thread needs a mutex that the lowly logger holds, while an encoder of middle priority has the logger's CPU.

build() { program inversion; }

start() {
	spawn plant inversion
	warm plant 6
}
