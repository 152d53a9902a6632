// Package playbooks embeds what kud runs through Ansible, and the built-in addons.
package playbooks

import "embed"

// FS holds the playbooks. Their names and contents are no stable interface.
//
//go:embed *.yml addons callback_plugins/*.py strategy_plugins/*.py library/*.py files
var FS embed.FS
