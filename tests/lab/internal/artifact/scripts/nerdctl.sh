#!/bin/sh
# kubespray installs nerdctl and asks it for its shell completion, even when crictl pulls the images.
[ "$1" = completion ] && exit 0
echo "the lab has no nerdctl: use crictl or ctr" >&2
exit 1
