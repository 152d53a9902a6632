package cluster

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/rollout"
)

// ReadFiles gives each host the files that its comparison needs, and the candidate of its control plane.
func ReadFiles(ctx context.Context, nodes Runner, hosts []rollout.Host, out *engine.Output) error {
	script := Script{Title: "Read the managed files", Files: []string{"components.sh", "applied.sh", "read.sh"}, Input: map[string]string{}}
	arguments := map[string][]string{}
	for _, host := range hosts {
		arguments[host.Name] = host.Paths()
		if files, needed := host.KubeadmInput(); needed {
			arguments[host.Name], script.Input[host.Name] = append([]string{"kubeadm"}, arguments[host.Name]...), encodeFiles(files)
		}
		if len(arguments[host.Name]) > 0 {
			script.Hosts = append(script.Hosts, host.Name)
		}
	}
	script.ArgumentsOf = func(host string) []string { return arguments[host] }
	answers, err := nodes.Script(ctx, script, out)
	for i, host := range hosts {
		hosts[i].Files, hosts[i].Candidate = map[string]rollout.File{}, answers[host.Name]
		for _, line := range answers[host.Name]["file"] {
			fields := append(strings.SplitN(line, " ", 3), "", "")
			hosts[i].Files[fields[2]] = rollout.File{Present: decodeFile(fields[0]), Copy: decodeFile(fields[1])}
		}
		if said := answers[host.Name]["unknown/kubeadm"]; len(said) > 0 && len(host.Report["unknown/kubeadm"]) == 0 && !host.Whole {
			err = errors.Join(err, fmt.Errorf("%s: kubeadm gives no manifests for the new configuration: %s", host.Name, strings.Join(said, " ")))
		}
	}
	return err
}

func encodeFiles(files map[string]string) string {
	var lines strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		lines.WriteString(path + " " + base64.StdEncoding.EncodeToString([]byte(files[path])) + "\n")
	}
	return lines.String()
}

// decodeFile returns nil for the hyphen that stands for no file.
func decodeFile(encoded string) *string {
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	return new(string(content))
}

// Copies says which copies of their managed files some hosts are to take. All its maps are by host.
type Copies struct {
	Hosts []string
	// Paths adds to the files that have a copy, and to those that every release of kubespray writes.
	Paths map[string][]string
	// Edits holds the digests and paths of edits by hand. While a file is so, its copy stays.
	Edits map[string][]string
	// Originals holds the contents of the copies that are to differ from their files.
	Originals map[string]map[string]string
}

// Take has the hosts take them.
func (c Copies) Take(ctx context.Context, nodes Runner, out *engine.Output) error {
	script := Script{Title: "Keep a copy of the managed files", Files: []string{"applied.sh", "record.sh"}, Hosts: c.Hosts}
	script.Arguments = kubespray.CoreFiles
	if len(c.Originals) > 0 {
		script.Arguments, script.Input = append([]string{"input"}, script.Arguments...), map[string]string{}
		for host, files := range c.Originals {
			script.Input[host] = encodeFiles(files)
		}
	}
	script.ArgumentsOf = func(host string) []string { return slices.Concat(c.Paths[host], Keyed("except", c.Edits[host])) }
	_, err := nodes.Script(ctx, script, out)
	return err
}

// Keyed returns a script's argument KEY=VALUE for each value.
func Keyed(key string, values []string) (arguments []string) {
	for _, value := range values {
		arguments = append(arguments, key+"="+value)
	}
	return arguments
}
