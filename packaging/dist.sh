#!/bin/bash
# Fills dist/ for `make dist`. The same commit and Go give the same files.
# Usage: [VERSION=v1.2.3] dist.sh NFPM OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
export CGO_ENABLED=0 LC_ALL=C TZ=UTC
nfpm=$1 repo=$PWD
shift

# A commit after a tag gets a version that package managers sort after that tag.
describe() {
    local tag
    if tag=$(git describe --tags --match 'v[0-9]*' 2>/dev/null); then
        sed -E 's/-([0-9]+)-(g[0-9a-f]+)$/+\1.\2/' <<<"$tag"
    elif tag=$(git rev-parse --short HEAD 2>/dev/null); then
        echo "v0.0.0+g$tag"
    fi
}

VERSION=${VERSION:-$(describe)}
VERSION=${VERSION#v}
if [[ ! $VERSION =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?(\+[0-9A-Za-z.]+)?$ ]]; then
    echo "error: '$VERSION' is no version. Give one such as VERSION=v1.2.3 or VERSION=v1.2.3-rc.1." >&2
    exit 2
fi
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export VERSION SOURCE_DATE_EPOCH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/archive" "$work/dist"
# The linker drops the debug information, so the compiler need not make it.
flags=(-trimpath -gcflags=all=-dwarf=false -ldflags "-s -w -X kud/orchestrator/internal/cli.stamp=v$VERSION")
go run "${flags[@]}" ./orchestrator/internal/cli/manual dist "$work/archive"
gzip -9n "$work"/archive/man/*.1
install -m 644 LICENSE "$work/archive"

for target in "$@"; do
    os=${target%/*} arch=${target#*/}
    name=$work/dist/kud_${VERSION}_${os}_$arch
    echo "building kud $VERSION for $target"
    GOOS=$os GOARCH=$arch go build "${flags[@]}" -o "$work/archive/kud" ./cmd/kud
    tar -C "$work/archive" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
        -cf - kud LICENSE completions man | gzip -n >"$name.tar.gz"
    if [[ $os == linux ]]; then
        for format in deb rpm; do
            (cd "$work/archive" && GOARCH=$arch "$nfpm" package --config "$repo/packaging/nfpm.yaml" --target "$name.$format" >/dev/null)
        done
    fi
done

(cd "$work/dist" && sha256sum kud_* >SHA256SUMS)
rm -rf dist
mv "$work/dist" dist
ls dist
