#!/bin/bash
# Python as a Raspberry Pi with Bookworm has it (3.11, numpy 1.24, aarch64 wheels), on an emulated Cortex-A72.
#
#     tools/arm/python.sh [ARGUMENTS FOR PYTHON]
#
# Needs a Debian host with mmdebstrap, qemu-user-static and pip. The first call builds the system, in about 450 MB
# under $EDGE_TLD_ARM_DIR (by default ~/.cache/edge-tld/arm). It is for checking results: its times mean nothing.
set -euo pipefail

CHECKOUT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
WORK=${EDGE_TLD_ARM_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/edge-tld/arm}
FOR_BOARD=(--python-version 3.11 --only-binary :all: --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64)
EXTRAS="numpy==1.24.2 pytest hypothesis"

build_system() {
    local mirror
    # shellcheck disable=SC2016  # the variable is apt's
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | tail -n 1)
    rm -rf "$WORK/system"
    mmdebstrap --quiet --mode=chrootless --variant=extract --architectures=arm64 \
        --include=python3,libstdc++6,zlib1g,libgomp1 bookworm "$WORK/system" "deb $mirror bookworm main"
    touch "$WORK/system-built"
}

install_wheels() {
    local pip=(python3 -m pip --quiet --disable-pip-version-check)
    rm -rf "$WORK/site" "$WORK/own" "$WORK/wheels-for"
    "${pip[@]}" wheel --no-deps --wheel-dir "$WORK/own" "$CHECKOUT"
    # shellcheck disable=SC2086
    "${pip[@]}" install "${FOR_BOARD[@]}" --no-warn-conflicts --no-compile --target "$WORK/site" "$WORK"/own/*.whl $EXTRAS
    rm -r "$WORK/site/edge_tld"  # only its dependencies are wanted: the code is the checkout's
    wanted >"$WORK/wheels-for"
}

wanted() {
    echo "$EXTRAS"
    sed -n '/^dependencies/,/^]/p' "$CHECKOUT/pyproject.toml"
}

mkdir -p "$WORK"
[[ -e $WORK/system-built ]] || build_system >&2
wanted | cmp --silent - "$WORK/wheels-for" || install_wheels >&2

# Under emulation LLVM would read the host's processor, so it is named.
export NUMBA_CPU_NAME=cortex-a72 NUMBA_CPU_FEATURES='' OPENBLAS_NUM_THREADS=1
export PYTHONPATH=$CHECKOUT:$WORK/site PYTHONNOUSERSITE=1 EDGE_TLD_CACHE_DIR=$WORK/kernels
exec qemu-aarch64-static -L "$WORK/system" -cpu cortex-a72 "$WORK/system/usr/bin/python3.11" "$@"
