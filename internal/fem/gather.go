package fem

import "github.com/proofload/proofload/internal/lane"

// gather and scatter take most of Apply's time, since portable vector code has
// neither. That is why they are written out.
func gather(u []Nodal, x []float64, nodes [][lane.Count]int32) {
	nodes = nodes[:min(len(nodes), len(u[0]))]
	if len(u) == 1 {
		for k := range nodes {
			n, to := &nodes[k], &u[0][k]
			to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = x[n[0]], x[n[1]], x[n[2]], x[n[3]], x[n[4]], x[n[5]], x[n[6]], x[n[7]]
		}
		return
	}
	vectors, u := triples(x), u[:3]
	for k := range nodes {
		n, ux, uy, uz := &nodes[k], &u[0][k], &u[1][k], &u[2][k]
		for l := 0; l <= lane.Count-4; l += 4 {
			p, q, r, s := &vectors[n[l]], &vectors[n[l+1]], &vectors[n[l+2]], &vectors[n[l+3]]
			ux[l], ux[l+1], ux[l+2], ux[l+3] = p[0], q[0], r[0], s[0]
			uy[l], uy[l+1], uy[l+2], uy[l+3] = p[1], q[1], r[1], s[1]
			uz[l], uz[l+1], uz[l+2], uz[l+3] = p[2], q[2], r[2], s[2]
		}
	}
}

// scatter goes simplex by simplex. The nodes of one are distinct, so several can
// be read before any is written, and the reads need not wait for each other.
func scatter(dst []float64, r []Nodal, nodes [][lane.Count]int32) {
	for c := range r {
		y, from, s := dst[c:], &r[c], int32(len(r))
		k := 0
		for ; k+10 <= len(nodes); k += 10 {
			n, from := (*[10][lane.Count]int32)(nodes[k:]), (*[10]lane.Pack)(from[k:])
			for l := range lane.Count {
				p0, p1, p2, p3, p4 := &y[s*n[0][l]], &y[s*n[1][l]], &y[s*n[2][l]], &y[s*n[3][l]], &y[s*n[4][l]]
				p5, p6, p7, p8, p9 := &y[s*n[5][l]], &y[s*n[6][l]], &y[s*n[7][l]], &y[s*n[8][l]], &y[s*n[9][l]]
				*p0, *p1, *p2, *p3, *p4, *p5, *p6, *p7, *p8, *p9 = *p0+from[0][l], *p1+from[1][l], *p2+from[2][l], *p3+from[3][l], *p4+from[4][l],
					*p5+from[5][l], *p6+from[6][l], *p7+from[7][l], *p8+from[8][l], *p9+from[9][l]
			}
		}
		for ; k+3 <= len(nodes); k += 3 {
			n, values := (*[3][lane.Count]int32)(nodes[k:]), (*[3]lane.Pack)(from[k:])
			for l := range lane.Count {
				p0, p1, p2 := &y[s*n[0][l]], &y[s*n[1][l]], &y[s*n[2][l]]
				*p0, *p1, *p2 = *p0+values[0][l], *p1+values[1][l], *p2+values[2][l]
			}
		}
		for ; k < len(nodes); k++ {
			for l, node := range &nodes[k] {
				y[s*node] += from[k][l]
			}
		}
	}
}
