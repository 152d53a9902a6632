package ui

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/plan"
)

// typicalTasks is about how many tasks kubespray's cluster.yml starts once its downloads are staged.
const typicalTasks = 800

// weight is a step's rough share of a run's time.
func weight(step string) float64 {
	return plan.SpecOf(step).Weight + 0.5
}

// done estimates how much of the run is behind, from 0 to below 1.
func (p *progress) done() float64 {
	behind, all := p.finished, p.finished
	for _, step := range p.ahead {
		all += weight(step)
		if step == plan.Kubespray && step == p.step {
			behind += weight(step) * min(float64(p.tasks)/typicalTasks, 0.98)
		}
	}
	if all == 0 {
		return 0
	}
	return min(behind/all, 0.99)
}

func (p *progress) footer(width int) []string {
	lines := []string{p.screen.paint(bold, fit(fmt.Sprintf(" ... %-18s %s  %s", p.step, since(p.stepBegun), p.play), width))}
	if p.task != "" {
		lines = append(lines, fit("     "+p.task, width), p.screen.paint(dim, fit("     "+p.waiting(), width)))
	}
	if next := slices.DeleteFunc(slices.Clone(p.ahead), func(step string) bool { return step == p.step }); len(next) > 0 {
		lines = append(lines, p.screen.paint(dim, fit("next "+strings.Join(next, ", "), width)))
	}
	figures := fmt.Sprintf(" %2.0f%%  %s", 100*p.done(), since(p.begun))
	const roomForFigures, longestBar = 18, 60
	length := min(width-roomForFigures, longestBar)
	if length < 1 {
		return append(lines, fit(figures, width))
	}
	filled := int(p.done() * float64(length))
	return append(lines, "["+p.screen.paint(green, strings.Repeat("#", filled))+strings.Repeat("-", length-filled)+"]"+figures)
}
