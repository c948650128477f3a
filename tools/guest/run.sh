#!/bin/bash
# Tries the installer, the unit and picamera2 in an emulated Debian guest, with no board.
#
#     sudo tools/guest/run.sh WORK_FOLDER [MIRROR]
#
# The guest has no network. It boots five times: to install the first release, to upgrade that, and then on a fresh
# disk to install, to be checked, and to uninstall. The first release comes from the history of this repository.
# Needs an x86_64 Debian host with mmdebstrap, qemu-system-x86 and pip, and 4 GB in WORK_FOLDER.
# The base system is built once. BOOTS="install check" keeps the installation, and BOOTS=check then tries it again.
set -euo pipefail

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
CHECKOUT=${HERE%/tools/guest}
WORK=$(realpath -m "${1:?usage: run.sh WORK_FOLDER [MIRROR]}")
# shellcheck disable=SC2016  # the variable is apt's
MIRROR=${2:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | tail -n 1)}
BASE=$WORK/base
FIRST_RELEASE=720dc42
FOR_GUEST=(--quiet --python-version 3.13 --only-binary :all:)

build_base() {
    local site=$BASE/usr/lib/python3/dist-packages
    local packages=(
        linux-image-amd64 systemd-sysv udev dbus kmod mount passwd sudo
        python3-{venv,numpy,pil,prctl,tqdm} libarchive13t64 {python3-libcamera,libcamera-ipa}/trixie-backports
        gstreamer1.0-tools gstreamer1.0-plugins-{base,good,ugly}
    )
    rm -rf "$BASE"
    mmdebstrap --variant=apt --include="${packages[*]}" trixie "$BASE" \
        "deb $MIRROR trixie main" "deb $MIRROR trixie-backports main"

    # picamera2 goes where Raspberry Pi OS has it.
    python3 -m pip install "${FOR_GUEST[@]}" --target "$site" --no-deps picamera2 piexif simplejpeg videodev2 libarchive-c
    python3 -m pip install --quiet --target "$site" --no-deps pidng
    touch "$WORK/base-built"
}

make_disk() {
    local site=$BASE/usr/lib/python3/dist-packages numpy
    cp "$HERE/virtual_camera.py" "$site/"
    grep -q virtual_camera "$site/picamera2/__init__.py" ||
        sed -i -e '1i import virtual_camera' -e '$a virtual_camera.adapt(Picamera2)' "$site/picamera2/__init__.py"
    echo 'SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660", SYMLINK+="dma_heap/vidbuf_cached"' \
        >"$BASE/etc/udev/rules.d/60-heap.rules"
    echo 'blacklist ftdi_sio' >"$BASE/etc/modprobe.d/unplugged.conf"  # the checks plug the USB adapter in late
    mkdir -p "$BASE/checkout"
    echo 'checkout /checkout 9p trans=virtio,ro 0 0' >"$BASE/etc/fstab"
    cat >"$BASE/etc/systemd/system/stage@.service" <<'UNIT'
[Unit]
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff
[Service]
ExecStart=/usr/bin/python3 -B -u /checkout/tools/guest/stages.py %i
StandardOutput=file:/dev/ttyS0
UNIT

    numpy=$(basename "$site"/numpy-*-info)
    numpy=${numpy#numpy-}
    rm -rf "$BASE/wheels" "$BASE/first-release" "$WORK/own" "$WORK/disk.img"
    if [[ $1 == first_release ]]; then  # what that release needs, this one needs too
        mkdir "$BASE/first-release"
        git -C "$CHECKOUT" archive $FIRST_RELEASE | tar -x -C "$BASE/first-release"
    fi
    python3 -m pip wheel --quiet --no-deps --wheel-dir "$WORK/own" "$WORK/checkout"
    python3 -m pip download "${FOR_GUEST[@]}" --dest "$BASE/wheels" \
        "$(echo "$WORK"/own/*.whl)[mavlink]" "numpy==${numpy%.*}" hatchling
    printf '[global]\nno-index = true\nfind-links = /wheels\n' >"$BASE/etc/pip.conf"
    mkfs.ext4 -q -d "$BASE" "$WORK/disk.img" 4G
}

# Two null-modem cables join ttyS1 to ttyS2, and a USB adapter to ttyS3.
boot() {
    timeout 3600 qemu-system-x86_64 -accel tcg -cpu Nehalem -m 1024 -nic none -display none -monitor none -no-reboot \
        -kernel "$BASE/vmlinuz" -initrd "$BASE/initrd.img" -drive "file=$WORK/disk.img,format=raw,if=virtio" \
        -virtfs "local,path=$WORK/checkout,mount_tag=checkout,security_model=none,readonly=on" \
        -chardev "socket,id=a,path=$WORK/uart,server=on,wait=off" -chardev "socket,id=b,path=$WORK/uart" \
        -chardev "socket,id=c,path=$WORK/usb,server=on,wait=off" -chardev "socket,id=d,path=$WORK/usb" \
        -serial stdio -serial chardev:a -serial chardev:b -serial chardev:d \
        -device qemu-xhci -device usb-serial,chardev=c,always-plugged=on \
        -append "root=/dev/vda rw console=ttyS0 quiet systemd.mask=serial-getty@ttyS0.service systemd.wants=stage@$1.service" \
        </dev/null | tee "$WORK/$1.log"
    grep -q "^PASSED $1" "$WORK/$1.log"
}

mkdir -p "$WORK"
[[ -e $WORK/base-built ]] || build_base
rm -rf "$WORK/checkout"
mkdir "$WORK/checkout"
cp -r "$CHECKOUT"/{pyproject.toml,README.md,edge_tld,config,systemd,tools} "$WORK/checkout"
for stage in ${BOOTS:-first_release upgrade install check uninstall}; do
    if [[ $stage == install || $stage == first_release ]]; then make_disk "$stage"; fi
    boot "$stage"
done
