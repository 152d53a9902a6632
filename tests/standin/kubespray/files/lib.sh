# shellcheck shell=bash
# Goes before each script. A script gets its settings in the environment, and prints "changed: ..." for each change.
set -euo pipefail
umask 022
PATH=/usr/local/bin:$PATH
changes=0
# Written only once kubeadm has finished: its own files appear earlier, and would hide an interrupted run.
export JOINED=/etc/kubernetes/standin-joined

changed() {
	echo "changed: $*"
	changes=$((changes + 1))
}

# put FILE writes its input to the file, unless that is what the file holds.
put() {
	local content
	content=$(cat)
	[[ -f $1 && $(<"$1") == "$content" ]] && return
	install -D -m 644 /dev/stdin "$1" <<<"$content"
	changed "$1"
}

# fetch "URL sha256:SUM" TARGET [TAR_OPTION...] installs a download once: a binary as TARGET, an archive into it.
fetch() {
	local url=${1% *} sum=${1##*:} target=$2 file record
	record=/var/lib/kubespray-standin/${url##*/}
	[[ -e $target && -f $record && $(<"$record") == "$sum" ]] && return
	file=$(mktemp)
	curl --fail --silent --show-error --noproxy '*' --output "$file" "$url"
	if ! sha256sum --check --status <<<"$sum  $file"; then
		echo "$url does not have the checksum $sum" >&2
		exit 1
	fi
	if [[ $url == *gz ]]; then
		mkdir -p "$target"
		tar -xzf "$file" -C "$target" --no-same-owner "${@:3}"
	else
		install -m 755 "$file" "$target"
	fi
	rm "$file"
	put "$record" <<<"$sum"
}

# converge UNIT leaves the unit running, and restarts it if anything has changed since the last call.
converge() {
	if ((changes > 0)) || ! systemctl is-active --quiet "$1"; then
		systemctl daemon-reload
		systemctl enable --quiet "$1"
		systemctl restart "$1"
		changed "$1 restarted"
	fi
	changes=0
}
