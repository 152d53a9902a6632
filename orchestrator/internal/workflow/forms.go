package workflow

import (
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
	"kud/orchestrator/internal/validate/nodes"
)

// These are the forms in which records are hashed. The journals of existing clusters depend on each name and on their order.

func partForm(p addon.Part) fingerprint.Form {
	// A built-in's path is new in each run, so a local part goes by its content.
	if p.Local() {
		p.Chart, p.Manifest = "", fingerprint.Path(p.Source())
	}
	return fingerprint.Form{}.With("Chart", p.Chart).With("Repo", p.Repo).With("Version", p.Version).With("Release", p.Release).
		With("Values", p.Values).With("PlainHTTP", p.PlainHTTP).
		With("Manifest", p.Manifest).With("Images", p.Images).With("ValuesInto", p.ValuesInto).With("SHA256", p.SHA256)
}

func signalForm(s addon.Signal) fingerprint.Form {
	return fingerprint.Form{}.With("APIVersion", s.APIVersion).With("Kind", s.Kind).With("Name", s.Name).With("Label", s.Label).
		With("Condition", s.Condition).With("Field", s.Field).With("Equals", s.Equals)
}

func volumeForm(v nodes.Volume) fingerprint.Form {
	return fingerprint.Form{}.With("Name", v.Name).With("Places", v.Places).With("Unique", v.Unique).With("Noisy", v.Noisy)
}

func machineForm(m kube.Machine) fingerprint.Form {
	return fingerprint.Form{}.With("Name", m.Name).With("ID", m.ID).With("Runtime", m.Runtime).
		With("ControlPlane", m.ControlPlane).With("Worker", m.Worker)
}

func marksForm(m kube.NodeMarks) fingerprint.Form {
	return fingerprint.Form{}.With("Annotations", m.Annotations).With("RemovedLabels", m.RemovedLabels)
}

// kataForm leaves out the file of values, which is at another path on each control node.
func kataForm(k state.Kata) fingerprint.Form {
	return fingerprint.Form{}.With("chart", k.Chart).WithIf(k.Version != "", "version", k.Version).
		WithIf(k.PlainHTTP, "plainHTTP", true).With("shims", k.Shims)
}
