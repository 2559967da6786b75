#!/bin/sh
# Includes go one way. A folder may include itself, proto/, and what is listed for it here.
set -eu
cd "$(dirname "$0")/.."

status=0
allow() {
    folder=$1
    shift
    own=proto\|$folder
    for below in "$@"; do own="$own|daemon/$below"; done
    if grep -rsn '^#include "' "$folder" | grep -vE "#include \"($own)/[a-z_]+\.h\""; then
        echo "$folder/ may not include the above" >&2
        status=1
    fi
}

allow proto
allow client
allow daemon/suite
allow daemon/process
allow daemon/monitor
allow daemon/engine suite
allow daemon/result suite
allow daemon/plan engine suite
allow daemon/host suite process
allow daemon/project process
allow daemon/resource process
allow daemon/store result suite
allow daemon/report result suite
allow daemon/control store process
allow daemon/run plan engine host project resource store report monitor result suite process
exit $status
