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
	"strings"
	"text/tabwriter"
)

// report is bench.json. A ratio is kud's wall time ÷ plain kubespray's unless it says otherwise, and is left out when it was not measured.
type report struct {
	Format     int    `json:"format"`
	Kubespray  string `json:"kubespray"`
	Kubernetes string `json:"kubernetes"`
	Nodes      int    `json:"nodes"`
	Cores      int    `json:"cores"`
	// Failure is why the benchmark ended early.
	Failure string `json:"failure,omitempty"`
	installRatios
	FiveNodes       installRatios `json:"five_nodes,omitzero"`
	Distant         installRatios `json:"distant,omitzero"`
	NoChangeRatio   float64       `json:"no_change_ratio,omitempty"`
	AddWorkerRatio  float64       `json:"add_worker_ratio,omitempty"`
	FirstErrorRatio float64       `json:"first_error_ratio,omitempty"`
	// The parts of FirstErrorRatio. Plain kubespray meets the typo late, and the nodes' faults early.
	TypoRatio       float64 `json:"typo_ratio,omitempty"`
	NodeFaultsRatio float64 `json:"node_faults_ratio,omitempty"`
	// PlanRatio divides `kud plan`, which renders kubespray's templates, by plain kubespray's cold install.
	PlanRatio float64 `json:"plan_ratio,omitempty"`
	// SmallChangeRatio and DiffRatio divide an apply and a diff of one changed setting by a plain rerun of cluster.yml.
	SmallChangeRatio float64 `json:"small_change_ratio,omitempty"`
	DiffRatio        float64 `json:"diff_ratio,omitempty"`
	// CheckRatio divides `kud check` on the faulty nodes by kud's own cold install.
	CheckRatio float64 `json:"check_ratio,omitempty"`
	// LeverCPURatios divides the machine's CPU time with each optimization by that without it.
	LeverCPURatios map[string]float64 `json:"lever_cpu_ratios,omitempty"`
	Runs           []measurement      `json:"runs,omitempty"`
}

// installRatios compare a first install by kud with one by each other side.
type installRatios struct {
	ColdRatio    float64 `json:"cold_ratio,omitempty"`
	ColdCPURatio float64 `json:"cold_cpu_ratio,omitempty"`
	ExpertRatio  float64 `json:"expert_ratio,omitempty"`
	FloorRatio   float64 `json:"floor_ratio,omitempty"`
}

// figure takes a number from a run. It is 0 where the run lacks it.
type figure func(measurement) float64

// wall adds up the wall time of a side's jobs.
func wall(side string, jobs ...string) figure {
	return func(run measurement) (sum float64) {
		for _, job := range jobs {
			if run[job][side].Seconds == 0 {
				return 0
			}
			sum += run[job][side].Seconds
		}
		return sum
	}
}

func cpu(side, job string) figure {
	return func(run measurement) float64 { return run[job][side].MachineSeconds }
}

// ratio is the median over the runs that have both figures.
func (r *report) ratio(of, to figure) float64 {
	var ratios []float64
	for _, run := range r.Runs {
		if of(run) > 0 && to(run) > 0 {
			ratios = append(ratios, of(run)/to(run))
		}
	}
	if slices.Sort(ratios); len(ratios) == 0 {
		return 0
	}
	return (ratios[(len(ratios)-1)/2] + ratios[len(ratios)/2]) / 2
}

func (r *report) toPlain(jobs ...string) float64 {
	return r.ratio(wall(kud, jobs...), wall(plain, jobs...))
}

func (r *report) ofInstall(job string) installRatios {
	return installRatios{
		ColdRatio: r.toPlain(job), ColdCPURatio: r.ratio(cpu(kud, job), cpu(plain, job)),
		ExpertRatio: r.ratio(wall(kud, job), wall(expert, job)), FloorRatio: r.ratio(wall(kud, job), wall(floor, job)),
	}
}

func (r *report) divide() {
	r.installRatios, r.FiveNodes, r.Distant = r.ofInstall(cold), r.ofInstall(fiveNodes), r.ofInstall(distant)
	r.NoChangeRatio, r.AddWorkerRatio = r.toPlain(noChange), r.toPlain(addWorker)
	r.FirstErrorRatio, r.TypoRatio, r.NodeFaultsRatio = r.toPlain(typo, nodeFaults), r.toPlain(typo), r.toPlain(nodeFaults)
	r.PlanRatio = r.ratio(wall(kud, planning), wall(plain, cold))
	r.SmallChangeRatio = r.ratio(wall(kud, smallChange), wall(plain, noChange))
	r.DiffRatio = r.ratio(wall(kud, diffing), wall(plain, noChange))
	r.CheckRatio = r.ratio(wall(kud, nodeFaults), wall(kud, cold))
	r.LeverCPURatios = map[string]float64{}
	for job := range r.Runs[0] {
		if lever, isOne := strings.CutPrefix(job, without); isOne {
			r.LeverCPURatios[lever] = r.ratio(cpu(kud, job), cpu(plain, job))
		}
	}
}

func (r *report) write(path string, out io.Writer) error {
	r.Cores = runtime.NumCPU()
	r.divide()
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tJOB\tSIDE\tWALL s\tCONTROLLER CPU s\tMACHINE CPU s\tMB")
	for i, run := range r.Runs {
		for _, job := range slices.Sorted(maps.Keys(run)) {
			for _, side := range allSides {
				if c, ran := run[job][side]; ran {
					_, _ = fmt.Fprintf(table, "%d\t%s\t%s\t%.1f\t%.1f\t%.1f\t%.0f\n", i+1, job, side, c.Seconds, c.CPUSeconds, c.MachineSeconds, c.PeakMB)
				}
			}
		}
	}
	ratios := *r
	ratios.Runs = nil
	shown, showErr := json.MarshalIndent(ratios, "", "  ")
	_, _ = fmt.Fprintf(table, "%s\n", shown)
	content, err := json.MarshalIndent(r, "", "  ")
	return errors.Join(showErr, err, table.Flush(), os.WriteFile(path, append(content, '\n'), 0o644))
}
