#!/bin/sh
# Supervises an example suite through a flake, a crash and a stall. Usage: demo.sh BUILD-FOLDER
set -eu
build=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -x "$build/suites/Demo/Demo" ]; then
    echo "Supervising a real xUnit suite, tests/suites/Demo."
    suite=$build/suites/Demo/Demo
else
    echo "The .NET SDK is not installed, so this supervises a scripted stand-in for a suite."
    suite=$scratch/Demo
    ln -s "$PWD/$build/simhost" "$suite"
    cat >"$suite.script" <<'END'
class Shop.CartTests: sleep 300ms
tests 4
class Shop.OrderTests: sleep 300ms
test Keeps_the_address
test Publishes_an_event: first 1 error System.IO.IOException : The broker closed the connection
class Shop.InvoiceTests: sleep 300ms
test Adds_tax
test Renders_a_pdf: first 1 eprint The native PDF library crashed; first 1 crash
class Shop.StockTests: sleep 300ms
test Counts_a_delivery
test Reserves_the_last_item: first 1 hang
END
fi

set -- run "$suite" --lanes 3 --retries 2 --stall-after 3s --on-stall kill --out "$build/demo"
printf '\n$ bobcatctl %s\n' "$*"
DEMO_TROUBLE=$scratch/trouble BOBCAT_STATE_DIR=$scratch/state "$build/bobcatctl" "$@" --private
printf '\nThe same run as a page: %s\n' "$build/demo/Demo/report.html"
