package state

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
)

// CopyLastAttempt copies the part of a log in which a step last did its work, and
// returns where that ends. Steps share logs, and runs append to them.
func CopyLastAttempt(to io.Writer, path, step string) (end int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Close() }()
	type span struct{ from, to int64 }
	var last, current span
	var at int64
	inside := false
	for lines := bufio.NewReader(file); err == nil || errors.Is(err, bufio.ErrBufferFull); {
		var line []byte
		line, err = lines.ReadSlice('\n')
		mark, isMark := bytes.CutPrefix(line, []byte("=== "))
		starts := isMark && bytes.Contains(mark, []byte(" started at "))
		if starts && inside { // a killed run left it without an end
			last, inside = current, false
		}
		if starts && bytes.HasPrefix(mark, []byte(step+" ")) {
			current.from, inside = at, true
		}
		if at += int64(len(line)); !inside {
			continue
		}
		current.to = at
		if isMark && bytes.HasPrefix(mark, []byte(step+": ")) {
			if inside = false; last.to == 0 || !bytes.HasPrefix(mark, []byte(step+": skip")) {
				last = current
			}
		}
	}
	if !errors.Is(err, io.EOF) {
		return 0, err
	}
	if inside {
		last = current
	}
	_, err = io.Copy(to, io.NewSectionReader(file, last.from, last.to-last.from))
	return last.to, err
}
