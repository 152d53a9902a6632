package state

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
)

// startMark is the line with which the engine begins each attempt at a step.
var startMark = regexp.MustCompile(`^=== (\S+) started at \d{4}-\d\d-\d\dT[\d:]+Z\n`)

// attempt is the part of a log from one start mark to the next. It goes on past
// the mark of its end, since an error may have many lines.
type attempt struct {
	step     string
	from, to int64
	skipped  bool
}

// CopyLastAttempt copies the part of a log in which a step last did its work, and
// returns where that ends. Steps share logs, and runs append to them.
func CopyLastAttempt(to io.Writer, path, step string) (end int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	attempts, err := findAttempts(file)
	if err != nil {
		return 0, err
	}
	last := attempt{skipped: true}
	for _, a := range attempts {
		if a.step == step && (last.skipped || !a.skipped) {
			last = a
		}
	}
	_, err = io.Copy(to, io.NewSectionReader(file, last.from, last.to-last.from))
	return last.to, err
}

func findAttempts(log io.Reader) ([]attempt, error) {
	attempts, lines := []attempt{{}}, bufio.NewReader(log)
	for atLineStart := true; ; {
		piece, err := lines.ReadSlice('\n')
		current := &attempts[len(attempts)-1]
		if atLineStart && bytes.HasPrefix(piece, []byte("=== ")) {
			if mark := startMark.FindSubmatch(piece); mark != nil {
				attempts = append(attempts, attempt{step: string(mark[1]), from: current.to, to: current.to})
				current = &attempts[len(attempts)-1]
			} else if bytes.HasPrefix(piece, []byte("=== "+current.step+": skip")) {
				current.skipped = true
			}
		}
		current.to += int64(len(piece))
		switch atLineStart = err == nil; {
		case errors.Is(err, io.EOF):
			return attempts, nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return nil, err
		}
	}
}
