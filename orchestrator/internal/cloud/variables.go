package cloud

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"kud/orchestrator/internal/bom"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// maxSecretBytes is the size of the largest Secret.
const maxSecretBytes = 1 << 20

func (l *loader) readVariables() {
	l.open = map[string]string{"clusterName": l.clusterName(), "networkID": l.cfg.Terraform.NetworkID}
	l.all = maps.Clone(l.open)
	given := l.givenCredentials()
	var missing []string
	// unusable ones are reported as such, and not as missing too.
	unusable := map[string]bool{}
	for _, v := range l.Variables {
		source, inFile := given[v.Name]
		if !inFile {
			source = v.inEnvironment()
		}
		value, err := v.read(source)
		if err != nil && (!v.CSI || !l.cfg.Cloud.OwnStorage) {
			unusable[v.Name] = true
			l.lack(source.Line, fmt.Sprintf("%s: %v", source.Name, err), "Correct the value, or the path of its file.")
		} else if value == "" && !v.Optional && (!v.CSI || !l.cfg.Cloud.OwnStorage) {
			missing = append(missing, v.Name)
		}
		if l.all[v.Name] = value; v.Secret {
			l.Hidden = append(l.Hidden, value)
		} else {
			l.open[v.Name] = value
		}
	}
	var ways []string
	for _, set := range l.Either {
		ways = append(ways, strings.Join(slices.DeleteFunc(slices.Clone(set),
			func(name string) bool { return l.all[name] != "" || unusable[name] }), " and "))
	}
	if len(ways) > 0 && !slices.Contains(ways, "") {
		missing = append(missing, "either "+strings.Join(ways, ", or "))
	}
	if len(missing) > 0 {
		l.lack(0, fmt.Sprintf("the cloud %s needs %s", l.Name, strings.Join(missing, ", ")),
			"Export each, or its name with _FILE for a file that holds it, or list it under cloud.credentials.")
	}
}

func (l *loader) givenCredentials() map[string]config.Credential {
	var known []string
	names := map[string]string{}
	for _, v := range l.Variables {
		known = append(known, v.Name)
		for _, name := range v.names() {
			names[name] = v.Name
		}
	}
	given := map[string]config.Credential{}
	for i, credential := range l.cfg.Cloud.Credentials {
		key, name := fmt.Sprintf("credentials[%d]", i), names[credential.Name]
		hint := "Its variables are " + strings.Join(known, ", ") + "."
		if nearest := finding.Nearest(credential.Name, known); nearest != "" {
			hint = "Did you mean " + nearest + "?"
		} else if len(known) == 0 {
			hint = "List the keys of your Secrets under cloud.secrets."
		}
		if first, twice := given[name]; name == "" {
			l.refuse(key, fmt.Sprintf("the cloud %s has no variable %q", l.Name, credential.Name), hint)
		} else if twice {
			l.refuse(key, fmt.Sprintf("%s is given twice, first in line %d", name, first.Line), "Keep one of them.")
		}
		given[name] = credential
	}
	return given
}

func (v variable) names() []string { return append([]string{v.Name}, v.Also...) }

// inEnvironment takes an empty variable for unset, as a CI system leaves a secret that it lacks.
func (v variable) inEnvironment() config.Credential {
	for _, name := range v.names() {
		if value := os.Getenv(name); strings.TrimSpace(value) != "" {
			return config.Credential{Name: name, Value: value}
		}
		if file := strings.TrimSpace(os.Getenv(name + "_FILE")); file != "" {
			return config.Credential{Name: name + "_FILE", File: file}
		}
	}
	return config.Credential{Name: v.Name, Value: v.Default}
}

func (v variable) read(source config.Credential) (string, error) {
	// Tools take either for such a variable. Only what cannot be a document is tried as a path, which a message may show.
	if text := strings.TrimSpace(source.Value); v.File && len(text) < 256 && !strings.ContainsAny(text, "{\n") && text != "" {
		source.File = text
	}
	value, err := valueOf(source)
	if !strings.Contains(v.Name, "PASSWORD") {
		value = strings.TrimSpace(value)
	}
	switch {
	case err != nil || value == "":
		return "", err
	case !utf8.ValidString(value) || (!v.File && strings.ContainsAny(value, "\r\n\x00")):
		return "", errors.New("it must be one line of text")
	case v.Pattern != "" && !regexp.MustCompile(`^(?s:`+v.Pattern+`)$`).MatchString(value):
		return "", fmt.Errorf("it must have the form %s", v.Pattern)
	}
	return value, nil
}

// valueOf undoes what editors and shells add: a byte order mark, CR LF, and the end of a single line.
func valueOf(source config.Credential) (value string, err error) {
	if value = source.Value; source.File != "" {
		if value, err = readFile(source.File); err != nil {
			return "", err
		}
	}
	if !utf8.ValidString(value) {
		return value, nil
	}
	value = strings.ReplaceAll(bom.Trim(value), "\r\n", "\n")
	if line := strings.Trim(value, "\r\n"); !strings.Contains(line, "\n") {
		value = line
	}
	if strings.TrimSpace(value) == "" && source.File != "" {
		return "", fmt.Errorf("%s is empty", source.File)
	}
	return value, nil
}

func readFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := bom.Read(file, maxSecretBytes)
	if len(content) > maxSecretBytes {
		err = fmt.Errorf("%s is larger than a Secret can be", name)
	}
	return string(content), err
}
