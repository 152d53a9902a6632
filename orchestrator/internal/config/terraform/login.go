package terraform

import (
	"cmp"
	"encoding/base64"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"kud/orchestrator/internal/config"
)

var agentVariable = regexp.MustCompile(`^env:(\w+)$`)

// login sets a group's connection variables, and returns what they cannot say.
func (r *reader) login(fields object, vars map[string]config.Variable) config.Machine {
	access := r.cfg.Access
	user, key := cmp.Or(access.User, fields.get("ssh_user").text(), "root"), cmp.Or(access.PrivateKey,
		fields.get("ssh_private_key_file").file())
	vars["ansible_user"] = r.variable(fields.get("ssh_user"), user)
	if key != "" {
		vars["ansible_ssh_private_key_file"] = r.variable(fields.get("ssh_private_key_file"), key)
	}
	vars["ansible_port"] = r.variable(fields.get("ssh_port"), fields.get("ssh_port").port())
	if own, said := r.cfg.File.Login["ansible_port"]; said {
		vars["ansible_port"] = own
	}

	machine := config.Machine{Certificate: fields.get("ssh_cert_file").file(), AgentSocket: fields.get("ssh_agent_socket").agentSocket()}
	bastion := config.Bastion{
		Address: fields.get("bastion").address(), Port: fields.get("bastion_port").port(),
		HostKey: fields.get("bastion_host_key").hostKey(),
		User:    cmp.Or(fields.get("bastion_user").text(), user), Key: cmp.Or(fields.get("bastion_private_key_file").file(), key),
	}
	if bastion.Address != "" && r.cfg.File.Bastion == nil {
		machine.Bastion = &bastion
	}
	return machine
}

// shareBastionKeys pins a bastion for every group that goes through it, if one group does.
func shareBastionKeys(hosts []host) {
	keys := map[config.Bastion]string{}
	for range 2 {
		for _, h := range hosts {
			if b := h.Bastion; b != nil {
				same := config.Bastion{Address: b.Address, Port: b.Port}
				b.HostKey = cmp.Or(b.HostKey, keys[same])
				keys[same] = b.HostKey
			}
		}
	}
}

func (v value) port() int { return cmp.Or(v.number(math.MaxUint16), 22) }

func (v value) file() string {
	path := v.text()
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if strings.Contains(path, "\n") {
		v.refuse("holds several lines, and must be a file's path", "Write the key to a file, and give its path.")
		return ""
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(v.r.dir, path)
}

// agentSocket is empty for the agent that ssh asks anyway.
func (v value) agentSocket() string {
	switch match := agentVariable.FindStringSubmatch(v.text()); {
	case match == nil:
		return v.file()
	case match[1] == "SSH_AUTH_SOCK":
		return ""
	default:
		return os.Getenv(match[1])
	}
}

// hostKey takes KubeOne's form, and the line of a .pub file.
func (v value) hostKey() string {
	text := v.text()
	if text == "" {
		return ""
	}
	var key ssh.PublicKey
	wire, err := base64.StdEncoding.DecodeString(text)
	if err == nil {
		key, err = ssh.ParsePublicKey(wire)
	} else {
		key, _, _, _, err = ssh.ParseAuthorizedKey([]byte(text))
	}
	if _, isCertificate := key.(*ssh.Certificate); err != nil || isCertificate {
		v.refuse("is no public SSH key", "Give the line of the host's /etc/ssh/ssh_host_ed25519_key.pub, or its second word.")
		return ""
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key)))
}
