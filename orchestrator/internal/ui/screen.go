// Package ui turns events, plans and failures into lines for people.
package ui

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// The colours, as ANSI codes.
const (
	bold  = "1"
	dim   = "2"
	red   = "31"
	green = "32"
)

// Screen is a command's stdout and stderr. Writing to it never fails: when its
// reader goes away, only the display stops. On a terminal it keeps a few lines
// at the bottom up to date.
type Screen struct {
	mu             sync.Mutex
	stdout, stderr io.Writer
	// terminal is nil where lines cannot be redrawn.
	terminal *os.File
	colour   bool
	footer   []string
}

// NewScreen wraps a command's streams.
func NewScreen(stdout, stderr io.Writer) *Screen {
	s := &Screen{stdout: stdout, stderr: stderr}
	// CI systems often give a job a terminal, and store all that is drawn on it.
	if file, ok := stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("CI") == "" {
		s.terminal, s.colour = file, os.Getenv("NO_COLOR") == ""
	}
	return s
}

// Stdout returns a writer of whole lines.
func (s *Screen) Stdout() io.Writer { return stream{s, s.stdout} }

// Stderr returns a writer of whole lines.
func (s *Screen) Stderr() io.Writer { return stream{s, s.stderr} }

type stream struct {
	screen *Screen
	out    io.Writer
}

func (w stream) Write(p []byte) (int, error) {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	footer := s.footer
	s.draw(nil)
	_, _ = w.out.Write(p)
	s.draw(footer)
	return len(p), nil
}

func (s *Screen) setFooter(lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(lines)
}

// draw replaces the footer in one write, so that it does not flicker.
func (s *Screen) draw(lines []string) {
	var text strings.Builder
	if len(s.footer) > 0 {
		fmt.Fprintf(&text, "\r\x1b[%dA\x1b[J", len(s.footer))
	}
	for _, line := range lines {
		text.WriteString(line + "\n")
	}
	if s.footer = lines; text.Len() > 0 {
		_, _ = io.WriteString(s.stdout, text.String())
	}
}

func (s *Screen) width() int {
	if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 0 {
		return width
	}
	return standardWidth
}

func (s *Screen) paint(colour, text string) string {
	if !s.colour || text == "" {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}
