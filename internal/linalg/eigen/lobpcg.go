// Package eigen finds the lowest eigenvalues of A x = θ B x, with A symmetric
// and B positive definite, by Knyazev's locally optimal block preconditioned
// conjugate gradients.
//
// It iterates on a whole block of random vectors, a few more than are wanted.
// Unlike a method that grows one vector, it therefore finds every copy of a
// repeated eigenvalue.
package eigen

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/proofload/proofload/internal/linalg"
	"github.com/proofload/proofload/internal/raw"
)

// Problem is a pencil and what is wanted of it.
type Problem struct {
	A, B linalg.Operator
	T    linalg.Operator // about B⁻¹
	// Confine projects a vector into the space that is searched.
	Confine    func(x []float64)
	Size, Want int
	Tolerance  float64
	// Floor is the size below which an eigenvalue counts as zero.
	Floor    float64
	Progress func(fraction float64)
}

// Pair is an eigenvalue, with its vector of unit length under B.
type Pair struct {
	Value  float64
	Vector []float64
	// Residual is |A x − θ B x| under T, over |θ|. It bounds the relative error of
	// the value, which in practice is nearer its square.
	Residual float64
}

// Block is the number of vectors that are iterated on. Each takes nine of memory.
func Block(want int) int { return want + 2 + want/8 }

// triple is a vector with its images under A and B.
type triple [3][]float64

func part(list []triple, k int) (vectors [][]float64) {
	for _, t := range list {
		vectors = append(vectors, t[k])
	}
	return vectors
}

// Lowest returns the block's pairs in rising order and the number of iterations. Pairs
// past the wanted ones are rough, and so are some of those if the iterations run out.
func (p Problem) Lowest(ctx context.Context) (pairs []Pair, iterations int, err error) {
	const mostIterations = 300
	m := Block(p.Want)
	store := make([]triple, 3*m)
	for i := range 3 * len(store) {
		store[i/3][i%3] = raw.Make[float64](p.Size)
	}
	x, w, previous := store[:m], store[m:2*m], store[2*m:]
	for i, t := range x {
		for k := range t[0] {
			t[0][k] = linalg.Noise(i*p.Size + k)
		}
		p.complete(t)
	}
	values := rotate(x)
	if values == nil {
		return nil, 0, linalg.ErrIndefinite
	}
	residuals, settled := slices.Repeat([]float64{1}, m), make([]float64, m)
	for moved, fresh := 0, true; ; iterations++ {
		var active []int
		for i, t := range x {
			if err := ctx.Err(); err != nil {
				return nil, iterations, err
			}
			next := w[len(active)]
			r := next[1]
			copy(r, t[1])
			linalg.Combine(r, -values[i], t[2], 1)
			// A pair that has settled is left alone, unless another has taken its place.
			length := linalg.Norm(r)
			if length <= 2*settled[i] || i >= p.Want && len(active) == 0 {
				continue
			}
			p.T.Apply(next[0], r)
			residuals[i] = math.Sqrt(math.Abs(linalg.Dot(r, next[0]))) / max(math.Abs(values[i]), p.Floor)
			// Eigenvalues crowd at zero, so all that is asked there is to be sure of the side.
			tolerance := p.Tolerance
			if values[i] > -p.Floor && p.Floor > 0 && iterations > 20 {
				tolerance = 0.05
			}
			if settled[i] = length; residuals[i] > tolerance {
				settled[i], active = 0, append(active, i)
				p.complete(next)
			}
		}
		// The images are only ever mixed, so they drift from their vectors where the values lie
		// far apart. Such pairs are accepted only on fresh ones.
		if spread := math.Abs(values[0]) > 1e3*max(math.Abs(values[p.Want-1]), p.Floor); spread && !fresh && iterations < mostIterations && (len(active) == 0 || iterations%25 == 24) {
			for _, t := range x {
				p.complete(t)
			}
			if values = rotate(x); values == nil {
				return nil, iterations, linalg.ErrIndefinite
			}
			moved, fresh = 0, true
			continue
		}
		if fresh = false; len(active) == 0 || iterations >= mostIterations {
			break
		}
		if p.Progress != nil {
			p.Progress(min(1, max(0, math.Log(slices.Max(residuals[:p.Want]))/math.Log(p.Tolerance))))
		}
		basis := slices.Concat(x, w[:len(active)], previous[:moved])
		var c *mat.Dense
		if values, c = ritz(basis, m, values); values == nil {
			return nil, iterations, linalg.ErrIndefinite
		}
		// The next search directions are the active vectors' steps out of the old block.
		moved = len(active)
		both := c.Grow(0, moved).(*mat.Dense)
		for j, i := range active {
			for row := m; row < len(basis); row++ {
				both.Set(row, m+j, c.At(row, i))
			}
		}
		for k := range 3 {
			linalg.Mix(part(slices.Concat(x, previous[:moved]), k), part(basis, k), both)
		}
	}
	for i := range m {
		pairs = append(pairs, Pair{values[i], x[i][0], residuals[i]})
	}
	return pairs, iterations, nil
}

// rotate turns a block into its Ritz vectors, and returns their values or nil.
func rotate(x []triple) []float64 {
	values, c := ritz(x, len(x), nil)
	for k := 0; k < 3 && values != nil; k++ {
		linalg.Mix(part(x, k), part(x, k), c)
	}
	return values
}

func (p Problem) complete(t triple) {
	p.Confine(t[0])
	p.A.Apply(t[1], t[0])
	p.B.Apply(t[2], t[0])
}

// ritz returns the m lowest values of the pencil within a basis, and their vectors'
// coefficients. The basis may be nearly dependent, and starts with the Ritz
// vectors of the known values. It returns nil if it spans too little.
func ritz(basis []triple, m int, known []float64) ([]float64, *mat.Dense) {
	n := len(basis)
	project := func(k int, diagonal func(i int) float64) *mat.SymDense {
		s, g := mat.NewSymDense(n, nil), linalg.Gram(part(basis, 0), part(basis[len(known):], k))
		for i := range n {
			if i < len(known) {
				s.SetSym(i, i, diagonal(i))
			}
			for j := max(i, len(known)); j < n; j++ {
				s.SetSym(i, j, g.At(i, j-len(known)))
			}
		}
		return s
	}
	a, b := project(1, func(i int) float64 { return known[i] }), project(2, func(int) float64 { return 1 })
	scale := make([]float64, n)
	for i := range n {
		scale[i] = 1 / math.Sqrt(max(b.At(i, i), 1e-300))
	}
	for i := range n {
		for j := i; j < n; j++ {
			b.SetSym(i, j, b.At(i, j)*scale[i]*scale[j])
		}
	}
	var spectrum mat.EigenSym
	var orthonormal, reduced, vectors mat.Dense
	if !spectrum.Factorize(b, true) {
		return nil, nil
	}
	lengths := spectrum.Values(nil)
	dropped, _ := slices.BinarySearch(lengths, 1e-10)
	if n-dropped < m {
		return nil, nil
	}
	spectrum.VectorsTo(&vectors)
	orthonormal.Apply(func(i, j int, v float64) float64 { return v * scale[i] / math.Sqrt(lengths[dropped+j]) }, vectors.Slice(0, n, dropped, n))
	reduced.Product(orthonormal.T(), a, &orthonormal)
	if !spectrum.Factorize(mat.NewSymDense(n-dropped, reduced.RawMatrix().Data), true) {
		return nil, nil
	}
	vectors.Reset()
	spectrum.VectorsTo(&vectors)
	c := mat.NewDense(n, m, nil)
	c.Mul(&orthonormal, vectors.Slice(0, n-dropped, 0, m))
	return spectrum.Values(nil)[:m], c
}
