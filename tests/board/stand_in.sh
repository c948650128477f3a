#!/bin/bash
# Plays every program by which install.sh would change the machine. tools/guest/run.sh tries the real ones.
program=${0##*/}
call="$program $*"
echo "$call" >>"$EDGE_TLD_TEST_ROOT/calls"
if [[ -n $FAIL_ONCE && $call == *"$FAIL_ONCE"* ]] && mkdir "$EDGE_TLD_TEST_ROOT/failed" 2>/dev/null; then exit 1; fi

case $call in
"id -u") echo "${USER_ID:-0}" ;;
"getconf LONG_BIT") echo "${BITS:-64}" ;;
"getent group render" | "getent "*" edge-tld") exit 2 ;;
"dpkg-query "*) echo "$PACKAGES" ;;
"apt-get "*python3-picamera2) touch "$EDGE_TLD_TEST_ROOT/picamera2" ;;
"systemctl is-active "*) echo "${SERVICE:-active}" ;;
"runuser "*)
    kernels=$(mktemp -d "$EDGE_TLD_TEST_ROOT/var/cache/edge-tld/kernels-XXXX")
    echo "$kernels"
    ;;
*version_info*) [[ -z $OLD_PYTHON ]] ;;
*find_spec*) [[ -e $EDGE_TLD_TEST_ROOT/picamera2 ]] ;;
*numpy.__version__*) echo 1.24.2 ;;
*"-m venv"*)
    mkdir -p "${!#}/bin"
    for name in python python3.11 uv edge-tld; do cp "$0" "${!#}/bin/$name"; done
    ;;
"uv python find "*) echo "${0%/*}/python3.11" ;;
esac
