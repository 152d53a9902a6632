package terraform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"kud/orchestrator/internal/bom"
)

// maxBytes leaves room for a state file, which holds every resource too.
const maxBytes = 64 << 20

const saveHint = "Save it with `terraform output -json >FILE`, or give the working folder."

type output struct {
	value
	sensitive bool
}

// outputs finds kud's own among the outputs, in any of the forms that hold them.
func (r *reader) outputs(content []byte) (map[string]output, bool) {
	root, ok := r.document(content)
	if ok {
		root, ok = unwrap(root)
	}
	if !ok {
		return nil, false
	}
	root.path = ""
	entries, outputs := root.members(), map[string]output{}
	for _, name := range []string{hostsOutput, staticOutput, apiOutput, workersOutput, proxyOutput, volumesOutput} {
		fields := entries.get(name).membersIfAny()
		if !fields.has("value") && entries.has(name) && name != proxyOutput {
			entries.get(name).refuse("has no value", saveHint)
			return nil, false
		}
		content := fields.get("value")
		content.path = name
		outputs[name] = output{content, fields.get("sensitive").is("true")}
	}
	if outputs[hostsOutput].unset() {
		hint := "Declare it, as in examples/terraform, and run `terraform apply`."
		if entries.has("control_plane") {
			hint = "This is the value of one output. Run `terraform output -json` without a name."
		} else if len(entries.byName) == 0 {
			hint = "There are no outputs at all: run `terraform apply` first, and check the folder and the workspace."
		}
		value{r: r}.refuse("the output "+hostsOutput+" is missing", hint)
		return nil, false
	}
	return outputs, true
}

func (r *reader) document(content []byte) (value, bool) {
	whole := value{r: r}
	if len(content) > maxBytes {
		whole.refuse(fmt.Sprintf("it is larger than %d MiB", maxBytes>>20), saveHint)
		return whole, false
	}
	content, err := bom.Decode(content)
	for i, b := range content {
		if b == '\n' {
			r.lineEnds = append(r.lineEnds, i)
		}
	}
	var raw json.RawMessage
	if err == nil {
		err = json.Unmarshal(content, &raw)
	}
	root := value{r: r, raw: raw, offset: len(content) - len(bytes.TrimLeft(content, " \t\r\n"))}
	switch syntax, isSyntax := errors.AsType[*json.SyntaxError](err); {
	case root.offset == len(content):
		whole.refuse("it is empty, so the output "+hostsOutput+" is missing",
			"If it comes from `terraform output -json`, see what that command said.")
	case isSyntax:
		// Not the decoder's message, which quotes the text.
		fault := "it is no valid JSON"
		if strings.Contains(syntax.Error(), "max depth") {
			fault = "it is nested too deeply"
		}
		value{r: r, raw: content, offset: max(int(syntax.Offset)-1, 0)}.refuse(fault, saveHint+" Nothing else may write into it.")
	case err != nil || !root.is("{"):
		whole.refuse("it holds no outputs", saveHint)
	default:
		return root, true
	}
	return whole, false
}

// unwrap goes by the types of the members, since an output may have any name, but is always an object.
func unwrap(root value) (value, bool) {
	whole := value{r: root.r}
	switch top := root.members(); {
	case top.get("encrypted_data").is(`"`):
		whole.refuse("it is an encrypted state of OpenTofu", "Give the working folder, or the result of `tofu output -json`.")
	case top.get("format_version").is(`"`) && top.has("planned_values"):
		whole.refuse("it is a plan, whose machines may not exist", "Run `terraform apply`. "+saveHint)
	case top.get("format_version").is(`"`):
		return top.get("values").members().get("outputs"), true
	case !top.has("version") || top.get("version").is("{"):
		return root, true
	case string(top.get("version").raw) == "4":
		return top.get("outputs"), true
	default:
		whole.refuse("it is no state of version 4", saveHint)
	}
	return whole, false
}
