#!/bin/sh
# Follows lock.sh.
take_lock "$@"
