#!/bin/sh
# A stand-in for ansible-playbook that connects to nothing. It reports sound nodes, and for cluster.yml
# the events and the output of a whole run on STANDIN_HOSTS hosts, named n1 and up. That run then fails.
case "$*" in
--version) echo "ansible-playbook [core 2.18.0]" && exit ;;
*/cluster.yml) tasks=1200 ;;
*) tasks=1 ;;
esac
awk -v hosts="$STANDIN_HOSTS" -v tasks="$tasks" 'BEGIN {
	events = "cat >&3"
	for (task = 1; task <= tasks; task++) {
		printf "{\"event\": \"task\", \"name\": \"role : Task %d\"}\n", task | events
		for (host = 1; host <= hosts; host++) {
			printf "{\"event\": \"host-started\", \"host\": \"n%d\"}\n{\"event\": \"host-ended\", \"host\": \"n%d\"}\n", host, host | events
			printf "ok: [n%d] => (item=%d)\n", host, task
		}
	}
	for (host = 1; host <= hosts; host++) {
		counts = counts comma "\"n" host "\": {\"ok\": 1}"
		reports = reports comma "\"n" host "\": [\"kud-node:has=/run/systemd/system\", \"kud-node:nameserver=192.0.2.1\"]"
		comma = ", "
	}
	printf "{\"event\": \"stats\", \"hosts\": {%s}, \"reports\": {%s}}\n", counts, reports | events
	exit (tasks > 1)
}'
