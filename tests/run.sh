#!/bin/bash
# Runs test programs a few at a time, shows the output of those that fail, and adds up their tests.
# A program named dotnet_* needs the .NET SDK, and one named docker_* runs beside a private Docker engine.
# One whose prerequisite is missing is skipped loudly; with CI set, it fails.
set -u
here=$(dirname "$0")

run_one() {
    local program=$1 status=0
    case $(basename "$program") in
    dotnet_* | docker_*)
        if ! command -v dotnet >/dev/null; then
            echo "the .NET SDK is not installed" >"$program.log"
            status=77
        fi
        ;;
    esac
    if [ $status -eq 0 ]; then
        case $(basename "$program") in
        docker_*) "$here/with-docker.sh" "$program" ;;
        *) "$program" ;;
        esac >"$program.log" 2>&1 </dev/null || status=$?
    fi
    if [ $status -eq 0 ]; then
        printf 'ok    %4d s  %s\n' $SECONDS "$program"
        grep -h SKIPPED "$program.log" || true
    elif [ $status -eq 77 ] && [ -z "${CI:-}" ]; then
        printf '*** SKIPPED  %s: %s\n' "$program" "$(tail -n 1 "$program.log")"
    else
        printf 'FAIL  %4d s  %s\n%s\n' $SECONDS "$program" "$(tail -n 200 "$program.log")"
        return 1
    fi
}

if [ "$1" = --one ]; then
    run_one "$2"
    exit
fi

status=0
printf '%s\n' "$@" | xargs -P "${TEST_JOBS:-$(($(nproc) + 1))}" -n 1 "$0" --one || status=1
for program in "$@"; do
    grep -E '^[0-9]+%: Checks: ' "$program.log" || echo none
done | awk -F '[:,] *' '
    $0 == "none" { idle++; next }
    { all += $3; failed += $5 + $7 }
    END {
        printf "%d passed, %d failed\n", all - failed, failed
        if (idle) printf "*** %d programs ran no test\n", idle
    }'
exit $status
