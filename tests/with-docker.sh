#!/bin/bash
# Runs a command beside a private Docker engine, in network, mount and process namespaces of its own.
#
#   tests/with-docker.sh --install     fetch the engine and Compose, and make the images, in build/tools
#   tests/with-docker.sh COMMAND...    run COMMAND and pass on its exit status; 77 if a prerequisite is missing
#
# No registry is asked. The images are made from Debian's packages and stand in for the public ones:
# busybox, redis:7 and postgres:15. The engine, its containers and their ports vanish with COMMAND.
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/build/tools/docker
packages=$tools/packages

missing() {
    echo "with-docker.sh: $1" >&2
    exit 77
}

# Unpacks the packages, and whichever of their dependencies this machine lacks, without installing any.
unpack_packages() {
    local lacking deb
    mapfile -t lacking < <(apt-get install -s --no-install-recommends "$@" | awk '/^Inst/ { print $2 }')
    mkdir -p "$tools/debs"
    (cd "$tools/debs" && apt-get -q -o APT::Sandbox::User="$(id -un)" download "$@" "${lacking[@]}")
    for deb in "$tools"/debs/*.deb; do
        dpkg -x "$deb" "$packages"
    done
    rm -r "$tools/debs"
}

# new_root ROOT: a file system with busybox in it.
new_root() {
    local busybox applet
    busybox=$(find "$packages" -path '*/bin/busybox' -type f)
    mkdir -p "$1"/{bin,etc,lib}
    mkdir -m 1777 "$1/tmp"
    cp "$busybox" "$1/bin"
    for applet in $("$busybox" --list | grep -vx busybox); do
        ln -s busybox "$1/bin/$applet"
    done
}

# add_libraries ROOT PROGRAM...: what the programs need to load.
add_libraries() {
    local root=$1 library
    shift
    LD_LIBRARY_PATH=$(echo "$packages"/usr/lib/*-linux-gnu) ldd "$@" |
        awk '/^\t/ { print $2 == "=>" ? $3 : $1 }' | grep '^/' | sort -u | while read -r library; do
        install -D "$library" "$root${library#"$packages"}"
    done
}

add_redis() {
    cp "$packages/usr/bin/redis-check-rdb" "$1/bin/redis-server"
    cp "$packages/usr/bin/redis-cli" "$1/bin"
    add_libraries "$1" "$1"/bin/redis-{server,cli}
}

add_postgres() {
    local program
    mkdir -p "$1"/usr/{lib,share/zoneinfo} "$1"/var/{lib,run}
    mkdir -m 1777 "$1"/var/{lib,run}/postgresql
    cp -r "$packages/usr/lib/postgresql" "$1/usr/lib"
    cp -r "$packages/usr/share/postgresql" "$1/usr/share"
    rm -rf "$1"/usr/lib/postgresql/*/lib/{bitcode,llvmjit*} "$1"/usr/share/postgresql/*/man
    for program in "$1"/usr/lib/postgresql/*/bin/{postgres,initdb,psql,createdb,dropdb,pg_isready}; do
        ln -s "${program#"$1"}" "$1/bin"
        add_libraries "$1" "$program"
    done
    printf '%s\n' root:x:0:0::/:/bin/sh postgres:x:999:999::/tmp:/bin/sh >"$1/etc/passwd"
    cat >"$1/bin/start-postgres" <<'END'
#!/bin/sh -e
export PGDATA=/var/lib/postgresql/data
if [ ! -d $PGDATA ]; then
    echo "${POSTGRES_PASSWORD:?}" >/tmp/password
    initdb --no-sync --encoding UTF8 --pwfile /tmp/password --auth-local trust --auth-host scram-sha-256
    echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
fi
exec postgres -c 'listen_addresses=*' -c fsync=off -c jit=off
END
    chmod +x "$1/bin/start-postgres"
}

install_tools() {
    local image postgres
    command -v micromamba >/dev/null || missing "Compose comes from conda-forge, which needs micromamba"
    rm -rf "$tools"
    postgres=$(apt-cache depends postgresql | grep -Eo 'postgresql-[0-9]+' | sort -u)
    unpack_packages docker.io containerd runc tini busybox-static redis-tools "$postgres" "${postgres/-/-client-}"
    micromamba create -q -y -p "$tools/compose" -c conda-forge docker-compose
    for image in busybox redis postgres; do
        new_root "$tools/$image"
        [ $image = busybox ] || "add_$image" "$tools/$image"
        tar -C "$tools/$image" -cf "$tools/$image.tar" .
        rm -r "${tools:?}/$image"
    done
    touch "$tools/installed"
}

start_engine() {
    local run=/run/engine
    mount -t tmpfs tmpfs /run
    ip link set lo up
    export PATH=$packages/usr/sbin:$packages/usr/bin:$PATH DOCKER_HOST=unix://$run/socket DOCKER_CONFIG=$run/cli
    unset DOCKER_CONTEXT DOCKER_TLS_VERIFY
    mkdir -p $run/cli/cli-plugins
    ln -s "$(find "$tools/compose" -name docker-compose -type f -print -quit)" $run/cli/cli-plugins
    echo "{\"deprecated-key-path\": \"$run/key.json\"}" >$run/daemon.json
    dockerd --host "$DOCKER_HOST" --config-file $run/daemon.json --data-root $run/data --exec-root $run/exec \
        --pidfile $run/pid --cgroup-parent "$BOBCAT_TEST_ENGINE" \
        --iptables=false --ip-forward=false --ip-masq=false >$run/log 2>&1 &
    until docker version >/dev/null 2>&1; do
        if ! kill -0 $! 2>/dev/null || [ $SECONDS -gt 120 ]; then
            missing "the engine did not start: $(tail -n 5 $run/log)"
        fi
        sleep 0.1
    done
}

import_images() {
    local import=(docker import --change 'ENV PATH=/bin')
    "${import[@]}" --change 'CMD ["sh"]' "$tools/busybox.tar" busybox
    "${import[@]}" --change 'CMD ["redis-server", "--protected-mode", "no"]' "$tools/redis.tar" redis:7
    "${import[@]}" --change 'CMD ["start-postgres"]' --change 'USER 999' "$tools/postgres.tar" postgres:15
}

if [ $# -eq 0 ]; then
    echo "usage: $0 --install | COMMAND..." >&2
    exit 64
elif [ "$1" = --install ]; then
    [ -e "$tools/installed" ] || install_tools
elif [ "$1" = --inside ] && [ $$ -eq 1 ]; then
    shift
    start_engine
    import_images >/dev/null
    "$@"
else
    [ -e "$tools/installed" ] || missing "no private Docker engine: run tests/with-docker.sh --install"
    [ "$(id -u)" -eq 0 ] || missing "the private Docker engine needs root"
    command -v ip >/dev/null || missing "the private Docker engine needs ip, from iproute2"
    namespaces=(unshare --net --mount --pid --fork --kill-child --mount-proc)
    "${namespaces[@]}" true || missing "this machine does not allow new namespaces"
    # The engine's cgroup. Its name tells tests that DOCKER_HOST is theirs to use.
    export BOBCAT_TEST_ENGINE=bobcat-test-$$
    trap 'find /sys/fs/cgroup -depth -type d \( -name "$BOBCAT_TEST_ENGINE" -o -path "*/$BOBCAT_TEST_ENGINE/*" \) -delete' EXIT
    "${namespaces[@]}" "$0" --inside "$@"
fi
