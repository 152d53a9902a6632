package plan

import (
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/optimize"
	"kud/orchestrator/internal/plan/vars"
)

// The types of the input and of the parts of a plan.
//
//nolint:revive // each has its comment where it is declared
type (
	Goal         = input.Goal
	Archive      = input.Archive
	Input        = input.Input
	External     = input.External
	Observed     = input.Observed
	Trust        = input.Trust
	Node         = input.Node
	EtcdMember   = input.EtcdMember
	Variable     = vars.Variable
	Change       = change.Change
	RemovedHost  = change.RemovedHost
	Upgrading    = change.Upgrading
	Maintenance  = change.Maintenance
	Removal      = change.Removal
	Optimization = optimize.Optimization
)

// The goals, and the names and hints that commands share with the planner.
const (
	Apply          = input.Apply
	Test           = input.Test
	Adopt          = input.Adopt
	Backup         = input.Backup
	Renew          = input.Renew
	Reset          = input.Reset
	Maintain       = input.Maintain
	Inspect        = input.Inspect
	SSHArguments   = input.SSHArguments
	PruneHint      = input.PruneHint
	ListAddonsHint = input.ListAddonsHint
	KataChart      = vars.KataChart
	KataVersion    = vars.KataVersion
	Staging        = optimize.Staging
	Mitogen        = optimize.Mitogen
	WarmWorkers    = optimize.WarmWorkers
	QuickSkips     = optimize.QuickSkips
	Forks          = optimize.Forks
	DeadRoles      = optimize.DeadRoles
	Shortcuts      = optimize.Shortcuts
)

// The functions of the parts that commands call on their own.
var (
	CheckIdentity   = input.CheckIdentity
	EtcdFault       = input.EtcdFault
	PendingSettings = change.PendingSettings
	IsAddon         = change.IsAddon
	IsMachine       = change.IsMachine
	Owner           = change.Owner
)
