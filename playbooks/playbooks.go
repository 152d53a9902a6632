// Package playbooks embeds what kud runs through Ansible, the built-in addons and the clouds.
package playbooks

import "embed"

// FS holds the playbooks. Their names and contents are no stable interface.
//
//go:embed *.yml action_plugins/*.py addons clouds cache_plugins/*.py callback_plugins/*.py strategy_plugins/*.py library/*.py renderer/*.py files vars
var FS embed.FS
