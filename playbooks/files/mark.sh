#!/bin/sh
# Leaves a mark on a node, or takes it away, for runs that have no state.
# Usage: mark.sh NAME true|false
if [ "$2" = true ]; then mkdir -p /etc/kud && touch "/etc/kud/$1"; else rm -f "/etc/kud/$1"; fi
