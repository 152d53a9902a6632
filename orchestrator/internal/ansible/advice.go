package ansible

import "strings"

var remedies = []struct{ symptom, advice string }{
	{"Host key verification failed", "If the machine was rebuilt, remove its old key from known_hosts in the cluster's folder or in ~/.ssh (ssh-keygen -R). --skip-check host-keys turns the check off."},
	{"Permission denied (", "Check ansible_user and the key, or give --user and --private-key. A key with a passphrase must be in ssh-agent."},
	{"Connection timed out", "Check that the host is up, and its ansible_host and ansible_port."},
	{"No route to host", "Check that the host is up, and its ansible_host."},
	{"Could not resolve hostname", "Give the host an ansible_host in the inventory."},
	{"sudo password", "Give the password with --ask-become-pass or --become-password-file."},
	{"no vault secrets", vaultAdvice},
	{"no_log", "-e unsafe_show_logs=true makes kubespray show it, and credentials with it."},
}

const vaultAdvice = "Give the vault's password with --ask-vault-pass, --vault-password-file or --vault-id."

func adviceFor(failures map[string]line) []string {
	var advice []string
	for _, remedy := range remedies {
		for _, failed := range failures {
			if strings.Contains(failed.Message, remedy.symptom) {
				advice = append(advice, remedy.advice)
				break
			}
		}
	}
	return advice
}
