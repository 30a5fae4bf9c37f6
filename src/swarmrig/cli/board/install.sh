#!/bin/sh
# Set this bundle up where it stands: ./install.sh
# To fly at every boot too:           ./install.sh --service JOIN_FILE
set -eu
here=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}

if [ $# -ne 0 ] && ! { [ $# -eq 2 ] && [ "$1" = --service ] && [ -f "$2" ]; }; then
    echo "usage: install.sh [--service JOIN_FILE]" >&2
    exit 2
fi
"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Swarmrig needs Python 3.11 or later")'
"$python" -m venv --system-site-packages "$here/.venv" # a board's camera and GPIO libraries come with its system
install_with() { "$here/.venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }
if [ -d "$here/wheels" ]; then
    install_with --no-index --find-links "$here/wheels" --requirement "$here/requirements.txt"
else
    install_with --requirement "$here/requirements.txt"
fi
"$here/.venv/bin/python" -m compileall -q "$here/swarmrig"

if [ $# -eq 0 ]; then
    echo "Installed. Join a run with: $here/fly JOIN_FILE"
    exit
fi
[ "$2" -ef "$here/join.json" ] || install -m 600 "$2" "$here/join.json"
as_root() { if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi; }
"$python" -c 'import sys; print(sys.stdin.read().format(here=sys.argv[1].replace("%", "%%"), user=sys.argv[2]), end="")' \
    "$here" "$(id -un)" <"$here/swarmrig-node.service" >"$here/.venv/swarmrig-node.service"
as_root install -m 644 "$here/.venv/swarmrig-node.service" /etc/systemd/system/
as_root systemctl daemon-reload
as_root systemctl enable swarmrig-node
as_root systemctl restart swarmrig-node
echo "Installed and running. Follow it with: journalctl -fu swarmrig-node"
