package main

// The waves are from Achenbach, Wave Propagation in Elastic Solids.

import (
	"fmt"
	"math"
	"slices"
)

// flexure returns ρω² of the lowest antisymmetric Rayleigh-Lamb wave of number k in
// a plate. It is exact in three dimensions, and a little below thin-plate theory.
func flexure(k, thickness, ν float64) float64 {
	c, μ := thickness/2, young/(2+2*ν)
	thin := young / (1 - ν*ν) * c * c * k * k * k * k / 3
	return root(func(inertia float64) float64 {
		p, q := math.Sqrt(k*k-inertia*(1-2*ν)/(2*μ*(1-ν))), math.Sqrt(k*k-inertia/μ)
		return (k*k+q*q)*(k*k+q*q)*math.Tanh(p*c) - 4*k*k*p*q*math.Tanh(q*c)
	}, thin/2, thin)
}

// frequencies observes some of the modes, given ρω² of all the lowest.
func frequencies(inertias []float64, modes ...int) (probes []probe) {
	slices.Sort(inertias)
	for _, n := range modes {
		probes = append(probes, probe{"eigenfrequency", mode(n), math.Sqrt(inertias[n-1]/density) / (2 * π), "Hz", 0})
	}
	return probes
}

func vibration() []problem { return []problem{boxOnRollers(), hingedPlate(), breathingSphere()} }

// boxOnRollers has standing waves: one of pressure for any wave vector, and one of
// shear for each index beyond the first that is not zero.
func boxOnRollers() problem {
	const a, b, c = 0.3, 0.2, 0.13
	var inertias []float64
	for i := 1; i < 64; i++ {
		l, m, n := float64(i%4), float64(i/4%4), float64(i/16)
		k2 := π * π * (l*l/(a*a) + m*m/(b*b) + n*n/(c*c))
		inertias = append(inertias, (lame+2*shear)*k2)
		inertias = append(inertias, slices.Repeat([]float64{shear * k2}, int(min(l, 1)+min(m, 1)+min(n, 1))-1)...)
	}
	return problem{
		"box-on-rollers", "modal", "Standing waves in a box with rollers all round", box(a, b, c), 0.08,
		elastic(poisson, rollers("rest")) + `,"modes":4`, frequencies(inertias, 1, 2, 4),
	}
}

func hingedPlate() problem {
	const a, b, thickness = 0.12, 0.08, 0.005
	var inertias []float64
	for _, n := range [][2]float64{{1, 1}, {3, 1}, {1, 3}, {5, 1}} {
		inertias = append(inertias, flexure(math.Hypot(n[0]/a, n[1]/b)*π/2, thickness, poisson))
	}
	return problem{
		"plate-modes", "modal", "A quarter of a thin, simply supported plate, by the Rayleigh-Lamb equation", box(a, b, thickness), 0.025,
		elastic(poisson, hingeX, hingeY, rollers("x1 y1")) + `,"modes":3`, frequencies(inertias, 1, 3),
	}
}

// breathingSphere has u = A j₁(kr) + B y₁(kr), with no radial stress at either face.
func breathingSphere() problem {
	const a, b = 1.8, 6
	stress := func(x, phase float64) float64 { // of j₁, or with a phase of π/2 of y₁
		sin, cos := math.Sincos(x - phase)
		return (lame+2*shear)*sin/x - 4*shear*(sin/x-cos)/(x*x)
	}
	determinant := func(k float64) float64 { return stress(k*a, 0)*stress(k*b, π/2) - stress(k*b, 0)*stress(k*a, π/2) }
	var inertias []float64
	for _, k := range []float64{root(determinant, 0.2, 0.6), root(determinant, 0.6, 1.2)} {
		inertias = append(inertias, (lame+2*shear)*k*k)
	}
	return problem{
		"nafems-fv42", "modal", "NAFEMS FV42, by spherical Bessel functions: a narrow sector of a hollow sphere, with rollers on a cone and three planes", shell(a, b, 10), 0.9,
		elastic(poisson, rollers("rest"), boundary("inner outer", "free", "")) + `,"modes":2`, frequencies(inertias, 1, 2),
	}
}

func buckling() []problem {
	return []problem{column("slender-column", 0.2, 0.01, 0.004, 0.02), column("stocky-column", 0.1, 0.02, 0.02, 0.02)}
}

// column is half of a hinged strip. Without lateral contraction its stress σ is uniform,
// and on a wave of number k the geometric stiffness acts as an inertia ρω² = σk².
func column(name string, length, width, thickness, size float64) problem {
	const σ = 1e6
	factor := func(n int) probe {
		k := float64(2*n-1) * π / (2 * length)
		return probe{"buckling_factor", mode(n), flexure(k, thickness, 0) / (σ * k * k), "", 0}
	}
	return problem{
		name, "buckling", fmt.Sprintf("Half of a hinged strip %.0f times as long as thick, with no Poisson's ratio, by the Rayleigh-Lamb equation", 2*length/thickness),
		box(length, width, thickness), size,
		elastic(0, hingeX, rollers("x1 y0 y1"), boundary("x0", "force", `"force":%s`, vector("N", σ*width*thickness, 0, 0))) + `,"modes":2`,
		[]probe{factor(1), factor(2)},
	}
}
