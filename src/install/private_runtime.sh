#!/usr/bin/env bash
# Usage: private_runtime.sh ARCHIVE RUNTIME_SOURCE OBJECT... -- COMPILER FLAG...
#
# Archives the objects with what they need of libstdc++, and gives every symbol but latebind_* a
# private name. A -lstdc++ among latebind's flags would override a program's -static-libstdc++, and
# without one a C program would not link.
set -euo pipefail
export LC_ALL=C
archive=$1 runtime_source=$2 objects=()
shift 2
while [[ $1 != -- ]]; do objects+=("$1") && shift; done
compiler=("${@:2}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

binutils() { "$("${compiler[@]}" -print-prog-name="$1")" "${@:2}"; }
symbols() { binutils nm -P "$@" 2> >(grep -v 'no symbols$' >&2) | awk '!/:$/ { print $1 }' | sort -u; }
# Only GNU ld can drop unused sections from a relocatable file.
merge() { "${compiler[@]}" -r -nostdlib -fno-lto -fPIC -fuse-ld=bfd -Wl,--build-id=none "$@"; }

library=$("${compiler[@]}" -print-file-name=libstdc++.a)
symbols --undefined-only "${objects[@]}" >"$work/wanted"
symbols --defined-only "$library" | comm -12 - "$work/wanted" | sed 's/^/-u /' >"$work/roots"
merge -Wl,--gc-sections,--wrap=malloc "@$work/roots" "$library" "$runtime_source" -o "$work/needed.o"

# A COMDAT group can be named by a local symbol, and must not merge with the program's own.
{
  symbols --defined-only --extern-only "${objects[@]}" "$work/needed.o" | grep -Ev '^(latebind_|_.stapsdt)'
  symbols --defined-only "${objects[@]}" "$work/needed.o" | grep ^_Z
} | sort -u | sed 's/.*/& &.latebind/' >"$work/names"

# One hidden mention hides a symbol in the whole of a plugin. The assembler would drop a mention
# that has no use, so each gets one, in a section that is removed below.
binutils readelf --syms --wide "${objects[@]}" "$work/needed.o" | awk '
  $5 == "LOCAL" || $6 != "DEFAULT" || $7 == "UND" || seen[$8]++ { next }
  { print "asm(\".hidden " $8 "\");" }
  $4 != "TLS" { print "asm(\".weak " $8 "; .section .mentions; .quad " $8 "\");" }
' >"$work/hide.cpp"
merge "$work/needed.o" "$work/hide.cpp" -o "$work/runtime.o"

binutils ar qcD "$work/whole.a" "${objects[@]}" "$work/runtime.o"
# The runtime starts before any constructor of the program's, which may call latebind.
binutils objcopy -D --redefine-syms="$work/names" --rename-section .init_array=.init_array.00100 \
  -R .mentions -R .llvm_addrsig -R '.gnu.*lto_*' "$work/whole.a" "$archive"
