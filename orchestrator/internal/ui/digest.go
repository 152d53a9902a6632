package ui

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
)

// A digest fits on a terminal of the standard size.
const (
	standardWidth = 80
	digestRows    = 20
)

// Digest tells of a failed step in at most 20 rows of 80 columns.
func Digest(f *event.Failure) string {
	head := []string{fit("error: step "+f.Step+" failed", standardWidth)}
	var tail []string
	field := func(lines *[]string, name, value string, rows int) {
		if value != "" {
			*lines = append(*lines, fit(fmt.Sprintf("  %-6s %s", name+":", value), roomIn(rows)))
		}
	}
	field(&head, "host", finding.List(f.Hosts), 1)
	field(&head, "task", f.Task, 1)
	field(&tail, "cause", f.Cause, 4)
	field(&tail, "fix", f.Fix, 3)
	field(&tail, "log", f.Log, 2)
	field(&tail, "next", f.Next, 4)
	return strings.Join(slices.Concat(head, excerpt(f.Message, digestRows-rows(head...)-rows(tail...)), tail), "\n")
}

// excerpt keeps a message's first line and its end, where a command says why it failed.
func excerpt(message string, room int) []string {
	var lines []string
	for line := range strings.Lines(message) {
		if line = strings.TrimSpace(printable(line)); line != "" {
			lines = append(lines, "  | "+line)
		}
	}
	if rows(lines...) <= room {
		return lines
	}
	if len(lines) == 1 {
		return []string{withoutMiddle(lines[0], roomIn(room))}
	}
	kept := []string{withoutMiddle(lines[0], roomIn(max(room/3, 1)))}
	for _, line := range slices.Backward(lines[1:]) {
		if left := room - rows(kept...); left > 0 {
			kept = slices.Insert(kept, 1, withoutMiddle(line, roomIn(left)))
		}
	}
	return kept
}

// roomIn is how many columns surely fit in some rows: a wide character does not start in a row's last.
func roomIn(rows int) int { return rows*(standardWidth-1) + 1 }

func rows(lines ...string) (count int) {
	for _, line := range lines {
		for ; line != ""; count++ {
			line = line[len(start(line, standardWidth)):]
		}
	}
	return count
}
