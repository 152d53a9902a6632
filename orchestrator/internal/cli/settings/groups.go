package settings

import "github.com/spf13/pflag"

// The headings of --help.
const (
	clusterGroup = "Which cluster"
	changeGroup  = "What may change"
	stepsGroup   = "Which steps"
	contentGroup = "What to install"
	kataGroup    = "Kata Containers"
	testsGroup   = "Checks and tests"
	loginGroup   = "Logging in"
	OtherGroup   = "Other"
)

// Groups has the headings in their order.
var Groups = []string{clusterGroup, changeGroup, stepsGroup, contentGroup, kataGroup, testsGroup, loginGroup, OtherGroup}

const groupAnnotation = "kud/group"

// GroupOf returns a flag's heading, or "" for one that belongs to its command.
func GroupOf(flag *pflag.Flag) string {
	if titles := flag.Annotations[groupAnnotation]; len(titles) > 0 {
		return titles[0]
	}
	return ""
}

// Group puts the flags that add defines under a heading.
func (o *Options) Group(title string, add func()) {
	before := map[*pflag.Flag]bool{}
	o.Flags.VisitAll(func(flag *pflag.Flag) { before[flag] = true })
	add()
	o.Flags.VisitAll(func(flag *pflag.Flag) {
		if !before[flag] {
			flag.Annotations = map[string][]string{groupAnnotation: {title}}
		}
	})
}
