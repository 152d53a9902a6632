package plan

// CloudInput is the cloud's descriptor, with what the user gave for it.
type CloudInput struct{}

func (p *planner) chooseCloud()             {}
func (p *planner) listCloudSetupStep()      {}
func (p *planner) listCloudControllerStep() {}
func (p *planner) listCSIStep()             {}
