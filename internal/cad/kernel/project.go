package kernel

import (
	"math"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/cad/gmsh"
	"github.com/proofload/proofload/internal/geom"
)

// project moves points onto entities of a file's plain import, or of a model with patches.
func (k *kernel) project(path string, m *cad.Model, feet []cad.Foot) error {
	if err := k.openPlain(path); err != nil {
		return err
	}
	land := func(foot *cad.Foot, on int) {
		tag := foot.Tag
		foot.Tag = on
		_ = gmsh.Try(func() { k.land(foot) }) // its points stay where they are
		foot.Tag = tag
	}
	rims := map[int]*cad.Foot{}
	for i := range feet {
		switch foot := &feet[i]; {
		case m == nil || m.Plain().Find(foot.Dimension, foot.Tag) != nil:
			land(foot, foot.Tag)
		case foot.Dimension == 2:
			land(foot, m.Find(2, foot.Tag).Host)
		default:
			rims[foot.Tag] = foot
		}
	}
	if len(rims) == 0 {
		return nil
	}
	return gmsh.Try(func() {
		k.openBonded(m.Bonded.BREP)
		for piece, origins := range m.Bonded.Origins[1] {
			if len(origins) > 0 && rims[origins[0].Tag] != nil {
				land(rims[origins[0].Tag], piece)
			}
		}
	})
}

// land moves points onto an entity of the open model.
func (k *kernel) land(foot *cad.Foot) {
	foot.Normals = make([]geom.Vec, len(foot.Points))
	if len(foot.Points) == 0 {
		return
	}
	c := k.chart(gmsh.Entity{Dim: int32(foot.Dimension), Tag: int32(foot.Tag)})
	for i, s := range c.nearest(foot.Points) {
		foot.Points[i], foot.Normals[i] = s.at, s.normal()
	}
}

// chart is the map from the parameters of a curve or a surface to space, with a
// grid of its values. Gmsh's own projection takes milliseconds a point on a spline,
// and can fail or land on a far sheet.
type chart struct {
	*gmsh.Gmsh
	gmsh.Entity
	lo, hi  []float64
	grid    []site
	spacing float64 // the farthest that the entity gets from its grid
	*geom.Hierarchy
}

// site is a point of a chart, in metres.
type site struct {
	u       [2]float64
	at      geom.Vec
	tangent [2]geom.Vec
}

func (s site) normal() geom.Vec { return s.tangent[0].Cross(s.tangent[1]).Unit() }

// chart samples an entity of the open model, closely enough that each step of the
// grid is nearly straight.
func (k *kernel) chart(e gmsh.Entity) *chart {
	if c := k.charts[e]; c != nil {
		return c
	}
	c := &chart{Gmsh: k.Gmsh, Entity: e}
	c.lo, c.hi = k.Domain(e)
	for n, finer := [2]int{5, 4*int(e.Dim) - 3}, true; finer; {
		c.grid, finer = make([]site, n[0]*n[1]), false
		for i := range c.grid {
			for d, index := range []int{i % n[0], i / n[0]}[:e.Dim] {
				c.grid[i].u[d] = c.lo[d] + (c.hi[d]-c.lo[d])*(float64(index)+0.5)/float64(n[d])
			}
		}
		c.evaluate(c.grid)
		was := n
		c.spacing = 0
		for _, s := range c.grid {
			reach := 0.0
			for d := range c.lo {
				reach += s.tangent[d].Norm() * (c.hi[d] - c.lo[d]) / float64(2*n[d])
			}
			c.spacing = max(c.spacing, reach)
		}
		for d, stride := range []int{1, was[0]}[:e.Dim] {
			for i, s := range c.grid {
				if i/stride%was[d] == 0 || n[0]*n[1] > 10_000 || n[d] > 500 {
					continue
				}
				if before := c.grid[i-stride]; s.tangent[d].Unit().Sub(before.tangent[d].Unit()).Norm() > 0.35 || s.tangent[d].Unit().Sub(s.at.Sub(before.at).Unit()).Norm() > 0.35 {
					n[d], finer = 2*n[d]+1, true
					break
				}
			}
		}
	}
	boxes := make([]geom.Box, len(c.grid))
	for i, s := range c.grid {
		boxes[i] = geom.Bound(s.at)
	}
	c.Hierarchy = geom.NewHierarchy(boxes, nil)
	k.charts[e] = c
	return c
}

func (c *chart) parameters(sites []site) (u []float64) {
	for _, s := range sites {
		u = append(u, s.u[:c.Dim]...)
	}
	return u
}

func (c *chart) evaluate(sites []site) {
	u := c.parameters(sites)
	points, tangents := c.Points(c.Entity, u...), c.Tangents(c.Entity, u...)
	for i := range sites {
		sites[i].at = toMetres(points[i])
		for d := range int(c.Dim) {
			sites[i].tangent[d] = toMetres(tangents[i*int(c.Dim)+d])
		}
	}
}

// apart reports whether two sites are far from each other along the entity.
func (c *chart) apart(a, b *site) bool {
	for d := range c.lo {
		if math.Abs(a.u[d]-b.u[d]) > 0.3*(c.hi[d]-c.lo[d]) || a.tangent[d].Dot(b.tangent[d]) < 0 {
			return true
		}
	}
	return false
}

// nearest returns the site that is nearest to each point. It descends from several places
// on the grid, since the nearest may lie across a seam or on the other side of a thin blade.
func (c *chart) nearest(points []geom.Vec) []site {
	const mostStarts = 4
	var sites []site
	var targets []geom.Vec
	var owners []int
	for k, p := range points {
		for first, limit := len(sites), math.Inf(1); len(sites) < first+mostStarts; {
			i, distance := c.Least(limit, func(b geom.Box) float64 { return b.Distance(p) }, func(i int) float64 {
				for j := range sites[first:] {
					if !c.apart(&c.grid[i], &sites[first+j]) {
						return math.Inf(1)
					}
				}
				return c.grid[i].at.Sub(p).Norm()
			})
			if i < 0 {
				break
			}
			// A sheet that comes nearer than this has a site within a step more.
			sites, targets, owners, limit = append(sites, c.grid[i]), append(targets, p), append(owners, k), min(limit, distance+c.spacing)
		}
	}
	c.descend(sites, targets)
	best := make([]site, len(points))
	for k, p := range points {
		best[k].at = p // for one that is not a number
	}
	for i, s := range sites {
		if k := owners[i]; i == 0 || k != owners[i-1] || s.at.Sub(points[k]).Norm() < best[k].at.Sub(points[k]).Norm() {
			best[k] = s
		}
	}
	return best
}

// descend moves sites towards their targets by Gauss–Newton steps within the domain,
// halving any step that leads away.
func (c *chart) descend(sites []site, targets []geom.Vec) {
	active, shares := make([]int, len(sites)), make([]float64, len(sites))
	for i := range active {
		active[i], shares[i] = i, 1
	}
	for range 60 {
		var trials []site
		var moving []int
		for _, i := range active {
			if trial, length := c.step(sites[i], targets[i], shares[i]); length > 1e-7*sites[i].at.Sub(targets[i]).Norm()+1e-14*targets[i].Norm() {
				trials, moving = append(trials, trial), append(moving, i)
			}
		}
		if active = moving; len(active) == 0 {
			return
		}
		c.evaluate(trials)
		for k, i := range active {
			if trials[k].at.Sub(targets[i]).Norm() < sites[i].at.Sub(targets[i]).Norm() {
				sites[i], shares[i] = trials[k], min(1, 2*shares[i])
			} else {
				shares[i] /= 4
			}
		}
	}
}

// step returns the parameters after a share of one step, and about how far that is.
func (c *chart) step(s site, target geom.Vec, share float64) (trial site, length float64) {
	r, t := target.Sub(s.at), s.tangent
	var pull, du [2]float64
	for d := range c.lo {
		// At the domain's edge a parameter that is pulled outward takes no part.
		if pull[d] = t[d].Dot(r); s.u[d] <= c.lo[d] && pull[d] < 0 || s.u[d] >= c.hi[d] && pull[d] > 0 {
			pull[d], t[d] = 0, geom.Vec{}
		}
	}
	e, f, g := t[0].Dot(t[0]), t[0].Dot(t[1]), t[1].Dot(t[1])
	switch det := e*g - f*f; {
	case det > 1e-12*e*g:
		du = [2]float64{(g*pull[0] - f*pull[1]) / det, (e*pull[1] - f*pull[0]) / det}
	case e > g:
		du[0] = pull[0] / e
	case g > 0:
		du[1] = pull[1] / g
	}
	var moved geom.Vec
	for d := range c.lo {
		trial.u[d] = min(max(s.u[d]+share*du[d], c.lo[d]), c.hi[d])
		moved = moved.AddScaled(trial.u[d]-s.u[d], t[d])
	}
	return trial, moved.Norm()
}
