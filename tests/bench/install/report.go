package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"text/tabwriter"
)

// report is bench.json. A ratio is kud ÷ plain, and is left out when it was not measured.
type report struct {
	Format          int     `json:"format"`
	Kubespray       string  `json:"kubespray"`
	Kubernetes      string  `json:"kubernetes"`
	Nodes           int     `json:"nodes"`
	Cores           int     `json:"cores"`
	ColdRatio       float64 `json:"cold_ratio,omitempty"`
	NoChangeRatio   float64 `json:"no_change_ratio,omitempty"`
	AddWorkerRatio  float64 `json:"add_worker_ratio,omitempty"`
	FirstErrorRatio float64 `json:"first_error_ratio,omitempty"`
	// The parts of FirstErrorRatio. Plain kubespray meets the typo late, and the nodes' faults early.
	TypoRatio       float64 `json:"typo_ratio,omitempty"`
	NodeFaultsRatio float64 `json:"node_faults_ratio,omitempty"`
	// PlanRatio divides `kud plan`, which renders kubespray's templates, by plain kubespray's cold install.
	PlanRatio float64 `json:"plan_ratio,omitempty"`
	// SmallChangeRatio and DiffRatio divide an apply and a diff of one changed setting by a plain rerun of cluster.yml.
	SmallChangeRatio float64 `json:"small_change_ratio,omitempty"`
	DiffRatio        float64 `json:"diff_ratio,omitempty"`
	// CheckRatio divides `kud check` on the faulty nodes by kud's own cold install.
	CheckRatio float64       `json:"check_ratio,omitempty"`
	Runs       []measurement `json:"runs"`
}

func (r *report) median(of func(measurement) float64) float64 {
	var values []float64
	for _, run := range r.Runs {
		values = append(values, of(run))
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// ratio is over the sum of the jobs' times.
func (r *report) ratio(jobs ...string) float64 {
	if r.Runs[0][jobs[0]] == nil {
		return 0
	}
	return r.median(func(run measurement) float64 {
		var kud, plain float64
		for _, job := range jobs {
			kud, plain = kud+run[job].Kud.Seconds, plain+run[job].Plain.Seconds
		}
		return kud / plain
	})
}

func (r *report) write(path string, out io.Writer) error {
	r.Cores, r.ColdRatio, r.NoChangeRatio, r.FirstErrorRatio = runtime.NumCPU(), r.ratio(cold), r.ratio(noChange), r.ratio(typo, nodeFaults)
	r.TypoRatio, r.NodeFaultsRatio, r.AddWorkerRatio = r.ratio(typo), r.ratio(nodeFaults), r.ratio(addWorker)
	r.PlanRatio, r.SmallChangeRatio, r.DiffRatio = r.ratio(planning), r.ratio(smallChange), r.ratio(diffing)
	if r.ColdRatio > 0 && r.FirstErrorRatio > 0 {
		r.CheckRatio = r.median(func(run measurement) float64 { return run[nodeFaults].Kud.Seconds / run[cold].Kud.Seconds })
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tJOB\tPLAIN s\tKUD s\tRATIO\tPLAIN CPU s\tKUD CPU s\tKUD MB")
	for i, run := range r.Runs {
		for _, job := range slices.Sorted(maps.Keys(run)) {
			p := run[job]
			_, _ = fmt.Fprintf(table, "%d\t%s\t%.1f\t%.1f\t%.3f\t%.1f\t%.1f\t%.0f\n",
				i+1, job, p.Plain.Seconds, p.Kud.Seconds, p.Kud.Seconds/p.Plain.Seconds, p.Plain.CPUSeconds, p.Kud.CPUSeconds, p.Kud.PeakMB)
		}
	}
	for i, ratio := range []float64{r.ColdRatio, r.NoChangeRatio, r.AddWorkerRatio, r.FirstErrorRatio, r.CheckRatio, r.PlanRatio, r.SmallChangeRatio, r.DiffRatio} {
		if ratio > 0 {
			_, _ = fmt.Fprintf(table, "%s_ratio %.3f\n", []string{"cold", "no_change", "add_worker", "first_error", "check", "plan", "small_change", "diff"}[i], ratio)
		}
	}
	content, err := json.MarshalIndent(r, "", "  ")
	return errors.Join(err, table.Flush(), os.WriteFile(path, append(content, '\n'), 0o644))
}
