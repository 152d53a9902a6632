// Package fingerprint hashes what each step is asked for, so that a change
// reruns the steps that it bears on, and no others.
package fingerprint

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A larger file, such as an archive, is hashed but not searched for names.
const largestText = 1 << 20

// ansibleFolders are those beside a playbook in which Ansible looks for files.
var ansibleFolders = []string{
	"roles", "tasks", "handlers", "files", "templates", "vars", "group_vars", "host_vars",
	"library", "plugins", "filter_plugins", "action_plugins", "lookup_plugins", "module_utils",
}

// Of hashes values by their JSON, in which the keys of a map are sorted. A struct must come as a Form.
func Of(values ...any) string {
	sum := sha256.New()
	if err := json.NewEncoder(sum).Encode(values); err != nil {
		return "" // it matches no other, so the step runs
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Path hashes a file, or a folder with all that is in it. One that is missing has a hash too.
func Path(path string) string {
	var s Source
	s.add(path, "")
	return s.Files()
}

// Source is the files that a step runs.
type Source struct {
	files map[string]string
	text  []byte
	// texts says, by name, where each file of text is.
	texts map[string]textFile
}

// textFile is a path, and that file's part of a Source's text.
type textFile struct {
	path       string
	start, end int
}

// add takes in a file or a folder, under a name that does not depend on where it is.
func (s *Source) add(path, name string) {
	if s.files == nil {
		s.files, s.texts = map[string]string{}, map[string]textFile{}
	}
	s.walk(path, name, nil)
}

// walk follows links, as Ansible does, but not into a folder that it is in already.
// What cannot be read here fails the step itself, which then says why.
func (s *Source) walk(path, name string, above []fs.FileInfo) {
	switch info, err := os.Stat(path); {
	case err != nil:
	case info.Mode().IsRegular():
		s.addFile(path, name, info.Size() <= largestText)
	case info.IsDir() && !slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			if inner := entry.Name(); inner != ".git" && inner != "__pycache__" {
				s.walk(filepath.Join(path, inner), name+"/"+inner, append(above, info))
			}
		}
	}
}

func (s *Source) addFile(path, name string, isText bool) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }()
	sum, text := sha256.New(), bytes.NewBuffer(s.text)
	var to io.Writer = sum
	if isText {
		to = io.MultiWriter(sum, text)
	}
	if _, err := io.Copy(to, file); err == nil {
		if isText {
			s.texts[name] = textFile{path, len(s.text), text.Len()}
		}
		s.files[name], s.text = hex.EncodeToString(sum.Sum(nil)), append(text.Bytes(), '\n')
	}
}

// Files hashes the files alone.
func (s *Source) Files() string { return Of(s.files) }

// Mentions reports whether any of the files has the text.
func (s *Source) Mentions(text string) bool { return bytes.Contains(s.text, []byte(text)) }

var word = regexp.MustCompile(`[a-z0-9]([a-z0-9.:-]*[a-z0-9])?`)

// Words returns all in the files that could be the name of an object in a cluster.
func (s *Source) Words() map[string]bool {
	words := map[string]bool{}
	for _, found := range word.FindAll(s.text, -1) {
		for part := range strings.SplitSeq(string(found), ":") {
			words[part] = true
		}
		words[string(found)] = true
	}
	return words
}
