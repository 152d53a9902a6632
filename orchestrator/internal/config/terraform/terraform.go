// Package terraform reads a cluster's hosts from the outputs of Terraform or
// OpenTofu, in KubeOne's shape. It looks into no other output, and its findings
// quote no value but a host's name or address: any other may be a secret.
package terraform

import (
	"encoding/json"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

const checkName = "terraform"

// The outputs that kud reads.
const (
	hostsOutput   = "kubeone_hosts"
	staticOutput  = "kubeone_static_workers"
	apiOutput     = "kubeone_api"
	workersOutput = "kubeone_workers"
	proxyOutput   = "proxy"
	volumesOutput = "kud_etcd_volumes"
)

// maxFaults keeps the answer to an output of another kind short.
const maxFaults = 100

// origin says where an output comes from.
type origin struct {
	name string
	// dir is where its relative paths start.
	dir string
	// noLines is set when the user has no file to look a line up in.
	noLines bool
	// once is set when later runs cannot read it again.
	once bool
}

// reader holds what is learnt while one output is read.
type reader struct {
	origin
	cfg   *config.Config
	found finding.Findings
	// lineEnds holds the offset of each.
	lineEnds []int
}

// parse completes cfg. What cluster.yaml or a flag has said keeps its value.
func parse(from origin, content []byte, cfg *config.Config) finding.Findings {
	r := &reader{origin: from, cfg: cfg}
	if outputs, ok := r.outputs(content); ok {
		r.readHosts(outputs[hostsOutput].value, outputs[staticOutput].value)
		r.readEtcdVolumes(outputs[volumesOutput].value)
		r.readAPI(outputs[apiOutput].value)
		proxy, proxyIsSecret := r.readProxy(outputs[proxyOutput])
		r.readWorkers(outputs[workersOutput].value)
		if from.once {
			r.keepCopy(outputs, proxy, proxyIsSecret)
		}
	}
	if r.found.Err() != nil {
		cfg.File.Broken = true
	}
	slices.SortStableFunc(r.found, func(a, b finding.Finding) int { return a.Line - b.Line })
	return r.found
}

func (r *reader) keepCopy(outputs map[string]output, proxy map[string]string, proxyIsSecret bool) {
	kept, values := &config.OutputCopy{Dir: r.dir}, map[string]any{}
	for _, name := range []string{hostsOutput, staticOutput, apiOutput, volumesOutput} {
		if o := outputs[name]; !o.unset() {
			values[name] = map[string]any{"value": o.raw}
		}
	}
	if len(r.cfg.Terraform.Workers) > 0 {
		kept.LeftOut = append(kept.LeftOut, workersOutput)
	}
	if proxyIsSecret {
		kept.LeftOut = append(kept.LeftOut, proxyOutput)
	} else if len(proxy) > 0 {
		values[proxyOutput] = map[string]any{"value": proxy}
	}
	kept.Outputs, _ = json.Marshal(values) // it was read as JSON
	r.cfg.Terraform.Copy = kept
}

func (r *reader) report(severity finding.Severity, at value, fault, hint string) {
	if len(r.found) < maxFaults || (severity == finding.Error && r.found.Err() == nil) {
		r.found = append(r.found, finding.Finding{
			Check: checkName, Severity: severity, Final: true, File: r.name, Line: at.line(),
			Message: strings.TrimSpace(at.path + " " + fault), Hint: hint,
		})
	}
}

// variable returns one that stands for a field.
func (r *reader) variable(at value, content any) config.Variable {
	return config.Variable{Value: asText(content), Shown: content, Key: at.path, File: r.name, Line: at.line()}
}
