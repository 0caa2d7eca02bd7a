package fem

import (
	"slices"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/mesh"
)

// Flow is what crosses one face or edge of the model.
type Flow struct {
	Dimension, Tag int
	Resultant
}

// Flows lists what crosses the boundary, entity by entity.
type Flows []Flow

// Over sums the flows through a region.
func (flows Flows) Over(r mesh.Region) (sum Resultant) {
	for _, f := range flows {
		if f.Dimension == r.Dimension && slices.Contains(r.Tags, f.Tag) {
			sum = sum.Plus(f.Resultant)
		}
	}
	return sum
}

// claim is one supported entity's stake in the reaction at one node.
type claim struct {
	heldNode
	flow     int
	weight   float64
	estimate geom.Vec
}

// Reactions says what each supported entity exerts on the body, given the nodal
// imbalance A x − b. Since they come from that, they balance the loads exactly.
//
// A node where supports meet has one imbalance for all of them. Each face first
// takes what the recovered flux says it carries there, and the small remainder is
// shared by area. flux gives that at a point of a facet of the recovered mesh.
func (c *Constraints) Reactions(imbalance []float64, recovered *mesh.Mesh, flux func(face int, p *Point) geom.Vec) (flows Flows) {
	claims := map[int32][]*claim{}
	for _, s := range c.supports {
		for _, tag := range s.Tags {
			own := map[int32]*claim{}
			s.directions(c.Mesh, tag, func(node int32, direction geom.Vec, _ float64) {
				if own[node] == nil {
					own[node] = &claim{flow: len(flows), weight: 1e-30} // an edge yields to any face
					claims[node] = append(claims[node], own[node])
				}
				own[node].hold(direction, 0)
			})
			flows = append(flows, Flow{Dimension: s.Dimension, Tag: tag})
			if s.Dimension == 1 {
				continue
			}
			facets, size := c.Face(tag).Facets, c.FacetSize()
			points, at := len(NewRule(2, c.Order, 2*c.Order).Weights), 0
			Walk(recovered, 2, recovered.Face(tag).Facets, func(p *Point) {
				traction := flux(tag, p)
				for i, node := range facets[at/points*size:][:size] {
					own[node].weight += p.Weight
					own[node].estimate = own[node].estimate.AddScaled(p.Weight*p.N[i], traction)
				}
				at++
			})
		}
	}
	for _, h := range c.held {
		var rest geom.Vec
		copy(rest[:c.components], imbalance[int(h.node)*c.components:])
		for i, force := range share(rest, h.span, claims[h.node]) {
			flows[claims[h.node][i].flow].Add(c.Nodes[h.node], force)
		}
	}
	return flows
}

// share splits a nodal reaction so that each part lies in the directions that its
// claim holds, and as near to its estimate as the weights say.
func share(reaction geom.Vec, span geom.Mat, claims []*claim) []geom.Vec {
	heaviest := 0.0
	for _, c := range claims {
		heaviest = max(heaviest, c.weight)
	}
	parts, weights, stiffness := make([]geom.Vec, len(claims)), make([]float64, len(claims)), geom.Identity.AddScaled(-1, span)
	for i, c := range claims {
		parts[i], weights[i] = span.Apply(c.span.Apply(c.estimate)), max(c.weight/heaviest, 1e-5)
		reaction, stiffness = reaction.Sub(parts[i]), stiffness.AddScaled(weights[i], c.span)
	}
	slip := stiffness.Dual().Apply(span.Apply(reaction))
	for i, c := range claims {
		parts[i] = parts[i].AddScaled(weights[i], span.Apply(c.span.Apply(slip)))
	}
	return parts
}

// Slant returns the nodal forces that a normal stress on the curved faces of normal
// supports has along the free directions, and their sum on each face. It returns nil
// if there is no such face. stress takes points of the recovered mesh.
func (c *Constraints) Slant(recovered *mesh.Mesh, stress func(*Point) float64) (forces []float64, flows Flows) {
	points := len(NewRule(2, c.Order, 2*c.Order).Weights)
	for _, s := range c.supports {
		for _, tag := range s.Tags {
			if !s.Normal || c.Face(tag).Normals == nil {
				continue
			}
			if forces == nil {
				forces = make([]float64, 3*len(c.Nodes))
			}
			flow, facets, at := Flow{Dimension: 2, Tag: tag}, c.Face(tag).Facets, 0
			Walk(recovered, 2, recovered.Face(tag).Facets, func(p *Point) {
				traction := p.Normal.Scale(p.Weight * stress(p))
				for i, node := range facets[at/points*len(p.N):][:len(p.N)] {
					force := traction.Sub(c.held[len(c.upTo(int(node)))].span.Apply(traction)).Scale(p.N[i])
					triples(forces)[node] = triples(forces)[node].Add(force)
					flow.Add(c.Nodes[node], force)
				}
				at++
			})
			flows = append(flows, flow)
		}
	}
	return forces, flows
}
