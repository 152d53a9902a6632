package terraform

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/config"
)

var (
	reservable = []string{"cpu", "memory", "ephemeral-storage", "pid"}
	signals    = strings.Fields(`memory.available nodefs.available nodefs.inodesFree imagefs.available imagefs.inodesFree
		containerfs.available containerfs.inodesFree pid.available`)
	amount = regexp.MustCompile(`^\d+(\.\d+)?([eE]\d+|[KMGTPE]i|[mkMGTPE%])?$`)
)

// labels sets node_labels, and returns the labels to remove, which kubespray cannot.
func (r *reader) labels(at value, vars map[string]config.Variable) (removed []string) {
	labels := at.texts()
	for key := range labels {
		if name, isRemoval := strings.CutSuffix(key, "-"); isRemoval {
			removed = append(removed, name)
			delete(labels, key)
		}
	}
	if len(labels) > 0 {
		vars["node_labels"] = r.variable(at, labels)
	}
	slices.Sort(removed)
	return removed
}

func (r *reader) kubelet(at value, vars map[string]config.Variable) {
	fields := at.fields("system_reserved", "kube_reserved", "eviction_hard", "max_pods",
		"image_gc_high_threshold_percent", "image_gc_low_threshold_percent", "image_minimum_gc_age", "image_maximum_gc_age")
	// kubespray's own switches of these two names would also move the daemons into cgroups.
	for _, scope := range []string{"system", "kube"} {
		field := fields.get(scope + "_reserved")
		for resource, reserved := range field.amounts("=", reservable) {
			vars[scope+"_"+strings.ReplaceAll(resource, "-", "_")+"_reserved"] = r.variable(field, reserved)
		}
	}
	if thresholds := fields.get("eviction_hard").amounts("<", signals); len(thresholds) > 0 {
		vars["eviction_hard"] = r.variable(fields.get("eviction_hard"), thresholds)
	}
	if pods := fields.get("max_pods").number(math.MaxInt32); pods > 0 {
		vars["kubelet_max_pods"] = r.variable(fields.get("max_pods"), pods)
	}
	for _, name := range []string{"image_gc_high_threshold", "image_gc_low_threshold"} {
		if field := fields.get(name + "_percent"); !field.unset() {
			vars["kubelet_"+name] = r.variable(field, field.number(100))
		}
	}
	ages := map[string]string{}
	for name, setting := range map[string]string{"image_minimum_gc_age": "imageMinimumGCAge", "image_maximum_gc_age": "imageMaximumGCAge"} {
		text := fields.get(name).text()
		if age, err := time.ParseDuration(text); text != "" && (err != nil || age < 0) {
			fields.get(name).refuseType("a time, such as 2m or 48h")
		} else if age > 0 {
			ages[setting] = text
		}
	}
	if len(ages) > 0 {
		vars["kubelet_config_extra_args"] = r.variable(at, ages)
	}
}

// amounts reads "cpu=1,memory=2Gi".
func (v value) amounts(separator string, names []string) map[string]string {
	amounts := map[string]string{}
	for item := range strings.SplitSeq(v.text(), ",") {
		name, text, _ := strings.Cut(item, separator)
		if name, text = strings.TrimSpace(name), strings.TrimSpace(text); slices.Contains(names, name) && amount.MatchString(text) {
			amounts[name] = text
		} else if name+text != "" {
			v.refuse("has an item that is no NAME"+separator+"AMOUNT",
				"Put commas between the items, and write amounts such as 200m or 1Gi. The names are "+strings.Join(names, ", ")+".")
			return nil
		}
	}
	return amounts
}
