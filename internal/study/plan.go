package study

import (
	"fmt"
	"slices"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/fault"
)

// Issue is a fault in a study, or a warning about it.
type Issue struct {
	Severity string `json:"severity"`
	Code     string `json:"code"`
	Path     string `json:"path,omitzero"`
	Message  string `json:"message"`
}

// plan is a study that has passed every check that needs no mesh.
type plan struct {
	presenter
	*binder
	problem      problem
	observations []*observation
	sizing       cad.Sizing
}

// newPlan checks a study against its model. Without frozen selections it resolves
// them. It returns the plan even after a fault, for the warnings.
func newPlan(s *Study, model *cad.Model, frozen regions) (*plan, error) {
	shared := &binding{model: model, regions: frozen, patched: map[string][]int{}, densities: make([]float64, len(model.Of(3)))}
	p := &plan{presenter: presenter{Study: s, entry: entryOf(s.Physics)}, binder: &binder{binding: shared, root: "/physics", faces: map[int][]claim{}}}
	for _, step := range []func() *fault.Error{p.checkAssembly, p.resolve, p.findPatched, p.bindPhysics, p.checkFluids, p.checkCaps, p.size, p.bindObservations, p.bindUnits} {
		if err := step(); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (b *binding) warn(code, path, format string, args ...any) {
	b.warnings = append(b.warnings, Issue{"warning", code, path, fmt.Sprintf(format, args...)})
}

func (p *plan) resolve() (err *fault.Error) {
	if p.regions == nil {
		p.regions, err = resolve(p.Selections, p.model)
	}
	for name, r := range p.regions {
		// A selection with no exposed area can only mean the interface.
		r.Whole = r.Dimension == 2 && !slices.ContainsFunc(r.Tags, func(tag int) bool { return !p.model.Find(2, tag).Covered })
		p.regions[name] = r
	}
	return err
}

func (p *plan) bindPhysics() *fault.Error {
	i := slices.IndexFunc(p.Selections, func(s Selection) bool { return s.Rest })
	if i >= 0 {
		p.rest = p.Selections[i].Name
	}
	p.problem = p.Physics.bind(p.binder)
	for _, block := range append(p.parts, p.binder) {
		if i < 0 || len(block.bare()) == 0 || !slices.ContainsFunc(block.faces[p.regions[p.rest].Tags[0]], func(c claim) bool { return c.Selection == p.rest }) {
			continue
		}
		p.warn("rest_incomplete", fmt.Sprintf("/selections/%d", i), "These faces are in other selections, so they do not get the condition on %q and take the default: %s.", p.rest, listing(block.bare()))
	}
	return p.fault
}
