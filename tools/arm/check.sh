#!/bin/sh
# Runs the kernel tests on an emulated Pi, and then compares its accuracy on a sequence with this machine's.
#
#     tools/arm/check.sh [SEQUENCE [PRESET...]]
#
# See python.sh for what it needs. The comparison runs `python`, so activate the environment first.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)

"$checkout/tools/arm/python.sh" -m pytest --quiet -p no:cacheprovider "$checkout/tests/kernels"
[ $# -eq 0 ] || PYTHONPATH=$checkout python -m tools.arm.agreement "$@"
