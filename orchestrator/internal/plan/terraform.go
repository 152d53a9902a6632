package plan

func (p *planner) rememberTerraform() {}
func (p *planner) listMachinesStep()  {}
