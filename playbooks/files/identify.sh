#!/bin/sh
echo "kud:machine=$(cat /etc/machine-id)"
