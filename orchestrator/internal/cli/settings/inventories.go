package settings

import (
	"slices"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/config"
)

// inventories is the value of -i, which keeps each that it is given.
type inventories struct{ cfg *config.Config }

// AddInventoryFlag adds -i.
func AddInventoryFlag(flags *pflag.FlagSet, cfg *config.Config) {
	s := config.Settings[slices.IndexFunc(config.Settings, func(s config.Setting) bool { return s.Key == "inventory" })]
	flags.VarP(inventories{cfg}, s.Flag, s.Short, s.Usage)
}

func (i inventories) Set(path string) error {
	if path == "" { // as from an unset variable
		return nil
	}
	if last := i.cfg.Inventory; last != "" && Absolute(last) != Absolute(path) {
		i.cfg.EarlierInventories = append(i.cfg.EarlierInventories, Absolute(last))
	}
	i.cfg.Inventory = path
	return nil
}

func (i inventories) String() string { return i.cfg.Inventory }

func (inventories) Type() string { return "string" }
