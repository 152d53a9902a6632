package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Applied is what kubespray was last given, in a form that tells what differs and shows no secret.
type Applied struct {
	Hosts []string `json:"hosts"`
	// Servers are the hosts of the control plane and of etcd.
	Servers []string `json:"servers"`
	// Variables holds a short hash for each of Hosts, apart by commas, or one for all.
	Variables map[string]string `json:"variables"`
	// Values holds, by variable and hash, the value as a diff may show it. A secret is masked.
	Values map[string]map[string]string `json:"values,omitempty"`
	// Unfinished is set from the start of a run that changes running hosts until one passes.
	Unfinished bool `json:"unfinished,omitempty"`
	// Interrupted names the hosts of that run. Without any, it had all.
	Interrupted []string `json:"interrupted,omitempty"`
	// Repair is set when that run changed no setting, so that going on with it needs no confirmation either.
	Repair bool `json:"repair,omitempty"`
	// RestartPending is set from a confirmed change until the control plane and kube-proxy run with it.
	RestartPending bool `json:"restartPending,omitempty"`
}

// NewApplied takes each variable's hashes in the order of the hosts.
func NewApplied(hosts, servers []string, hashes map[string][]string) Applied {
	applied := Applied{Hosts: hosts, Servers: servers, Variables: map[string]string{}}
	for name, each := range hashes {
		if len(slices.Compact(slices.Clone(each))) == 1 {
			each = each[:1]
		}
		applied.Variables[name] = strings.Join(each, ",")
	}
	return applied
}

func (a Applied) hashes(name string) func(host int) string {
	each := strings.Split(a.Variables[name], ",")
	return func(host int) string { return each[min(host, len(each)-1)] }
}

// Compare returns the variables that differ on a host that both have, those hosts, and the hosts that only now has.
func (a Applied) Compare(now Applied) (variables, changed, added []string) {
	position, differs := positions(a.Hosts), map[string]bool{}
	for _, name := range a.namesWith(now) {
		before, after := a.hashes(name), now.hashes(name)
		for i, host := range now.Hosts {
			if old, had := position[host]; had && before(old) != after(i) {
				variables, differs[host] = append(variables, name), true
			}
		}
		variables = slices.Compact(variables)
	}
	for _, host := range now.Hosts {
		if _, had := position[host]; !had {
			added = append(added, host)
		} else if differs[host] {
			changed = append(changed, host)
		}
	}
	return variables, changed, added
}

// Without forgets a host, so that it joins anew if it comes back.
func (a Applied) Without(host string) Applied {
	i := slices.Index(a.Hosts, host)
	if i < 0 {
		return a
	}
	a.Hosts, a.Variables = slices.Delete(slices.Clone(a.Hosts), i, i+1), maps.Clone(a.Variables)
	for name, hashes := range a.Variables {
		if each := strings.Split(hashes, ","); len(each) > 1 {
			a.Variables[name] = strings.Join(slices.Delete(each, i, i+1), ",")
		}
	}
	return a
}

// Lacks reports whether no host had a variable.
func (a Applied) Lacks(variable string) bool { return a.Variables[variable] == "" }

// Hash returns that of a host's variable, or "" if it had none.
func (a Applied) Hash(variable, host string) string {
	if i := slices.Index(a.Hosts, host); i >= 0 {
		return strings.TrimSuffix(a.hashes(variable)(i), doubt)
	}
	return ""
}

// Describe notes the value behind each hash. show is asked once for each, with the position of a host that has it, and
// returns "" for one that is not known.
func (a *Applied) Describe(show func(variable, hash string, host int) string) {
	a.Values = map[string]map[string]string{}
	for name, hashes := range a.Variables {
		values := map[string]string{}
		for i, hash := range strings.Split(strings.ReplaceAll(hashes, doubt, ""), ",") {
			if _, has := values[hash]; !has && hash != "" && i < len(a.Hosts) {
				values[hash] = show(name, hash, i)
			}
		}
		if maps.DeleteFunc(values, func(_, value string) bool { return value == "" }); len(values) > 0 {
			a.Values[name] = values
		}
	}
}

// Lookup returns a function that gives a host's hash of a variable and its value. Either is "" when there is none.
func (a Applied) Lookup(variable string) func(host string) (hash, value string) {
	hashes, position := a.hashes(variable), positions(a.Hosts)
	return func(host string) (hash, value string) {
		if i, has := position[host]; has {
			hash = strings.TrimSuffix(hashes(i), doubt)
		}
		return hash, a.Values[variable][hash]
	}
}

// doubt follows the hash of a value that a change may have replaced. It then equals no other.
const doubt = "?"

// Doubting returns the state in which these hosts may have either their old or their new values of some variables.
func (a Applied) Doubting(variables, hosts []string) Applied {
	doubted := setOf(hosts)
	a.Variables = maps.Clone(a.Variables)
	for _, name := range variables {
		hash, each := a.hashes(name), make([]string, len(a.Hosts))
		for i, host := range a.Hosts {
			if each[i] = hash(i); doubted[host] && !strings.HasSuffix(each[i], doubt) {
				each[i] += doubt
			}
		}
		if strings.Join(each, "") != "" {
			a.Variables[name] = NewApplied(nil, nil, map[string][]string{name: each}).Variables[name]
		}
	}
	return a
}

// Doubted lists the hosts that a change may have reached.
func (a Applied) Doubted() (hosts []string) {
	for name, hashes := range a.Variables {
		if strings.Contains(hashes, doubt) {
			hash := a.hashes(name)
			for i, host := range a.Hosts {
				if strings.HasSuffix(hash(i), doubt) {
					hosts = append(hosts, host)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// InterruptedOf returns those of the hosts that a run may have left half changed.
func (a Applied) InterruptedOf(hosts []string) []string {
	if !a.Unfinished {
		return nil
	}
	interrupted := setOf(a.Interrupted)
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return len(interrupted) > 0 && !interrupted[host] })
}

// Begin notes that a run starts to change these hosts.
func (a *Applied) Begin(hosts []string, repair bool) {
	hosts = slices.Concat(a.InterruptedOf(a.Hosts), hosts)
	a.Repair = repair && (a.Repair || !a.Unfinished)
	a.Unfinished, a.Interrupted = true, slices.Compact(slices.Sorted(slices.Values(hosts)))
}

// Advance returns the state after a run that has given only some hosts their new variables.
func (a Applied) Advance(now Applied, done []string) Applied {
	isDone, was, is := setOf(done), positions(a.Hosts), positions(now.Hosts)
	hosts := slices.DeleteFunc(slices.Clone(now.Hosts), func(host string) bool { _, had := was[host]; return !had && !isDone[host] })
	hashes := map[string][]string{}
	for _, name := range a.namesWith(now) {
		before, after, each := a.hashes(name), now.hashes(name), make([]string, len(hosts))
		for i, host := range hosts {
			if each[i] = before(was[host]); isDone[host] {
				each[i] = after(is[host])
			}
		}
		if strings.Join(each, "") != "" {
			hashes[name] = each
		}
	}
	next := NewApplied(hosts, now.Servers, hashes)
	next.Describe(func(name, hash string, _ int) string { return cmp.Or(now.Values[name][hash], a.Values[name][hash]) })
	if slices.ContainsFunc(now.Servers, func(host string) bool { return !isDone[host] }) {
		next.Servers = a.Servers
	}
	next.Interrupted = slices.DeleteFunc(a.InterruptedOf(hosts), func(host string) bool { return isDone[host] })
	next.Unfinished = len(next.Interrupted) > 0
	next.Repair, next.RestartPending = a.Repair && next.Unfinished, a.RestartPending
	return next
}

func (a Applied) namesWith(other Applied) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(a.Variables)), maps.Keys(other.Variables))
	slices.Sort(names)
	return slices.Compact(names)
}

func positions(hosts []string) map[string]int {
	position := make(map[string]int, len(hosts))
	for i, host := range hosts {
		position[host] = i
	}
	return position
}

func setOf(hosts []string) map[string]bool {
	set := make(map[string]bool, len(hosts))
	for _, host := range hosts {
		set[host] = true
	}
	return set
}
