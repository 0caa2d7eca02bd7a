package main

// The solutions are from White, Viscous Fluid Flow, and Kovasznay (1948).

import (
	"fmt"
	"math"
)

// The oil of all cases.
const oilDensity, viscosity = 900, 0.05

func fluid(boundaries ...string) string {
	return block("no-slip", fmt.Sprintf(`"density":"%d kg/m3","dynamicViscosity":"%g Pa.s"`, oilDensity, viscosity), boundaries...)
}

func slip(selections string) string { return boundary(selections, "slip", "") }

func flow() []problem {
	return []problem{duct(), annulus(), kovasznay(), startUp(1, 20), startUp(2, 10)}
}

func duct() problem {
	const length, a, b, drop = 0.01, 0.01, 0.005, 5 // a and b are half the sides
	const g = drop / length
	sum := func(term func(n, k float64) float64) float64 {
		return series(func(n float64) float64 { return term(n, (2*n+1)*π/(2*b)) })
	}
	rate := a*b*b*b/3 - sum(func(_, k float64) float64 { return 2 * math.Tanh(k*a) / (b * math.Pow(k, 5)) })
	peak := b*b/2 - sum(func(n, k float64) float64 { return 2 * alternate(n) * coshRatio(0, k*a) / (b * k * k * k) })
	drag := sum(func(_, k float64) float64 { return 2 * math.Tanh(k*a) / (b * k * k * k) })
	return problem{
		"duct", "laminar-flow", "A quarter of a rectangular duct, by its series", box(length, a, b), 0.004, fluid(slip("y0 z0"), pressure("x0", drop), pressure("x1", 0)),
		[]probe{
			{"flow_rate", on("x1"), g * rate / viscosity, "m3/s", 0},
			{"velocity_magnitude_max", "", g * peak / viscosity, "m/s", 0},
			{"fluid_force_x", on("y1"), drop * drag, "N", 0},
		},
	}
}

func annulus() problem {
	const a, b, length, drop = 0.003, 0.01, 0.006, 5
	const g = drop / length / viscosity
	crest := (b*b - a*a) / (2 * math.Log(b/a)) // r² at the greatest speed
	return problem{
		"annulus", "laminar-flow", "Flow along a quarter of an annulus", tube(a, b, length, 90), 0.0035, fluid(slip("x0 y0"), pressure("z0", drop), pressure("z1", 0)),
		[]probe{
			{"flow_rate", on("z1"), π * g * (b*b - a*a) * (b*b + a*a - 2*crest) / 32, "m3/s", 0},
			{"velocity_z", at(0.003, 0.004, 0.002), g / 4 * (b*b - 0.005*0.005 - 2*crest*math.Log(b/0.005)), "m/s", 0},
			{"fluid_force_z", on("inner"), drop * π * (crest - a*a) / 4, "N", 0},
		},
	}
}

// kovasznay is half a period of the wake behind a grid, between its planes of symmetry.
func kovasznay() problem {
	const period, reynolds = 0.02, 20
	const speed, k = reynolds * viscosity / (oilDensity * period), 2 * π / period
	λ := (reynolds/2 - math.Hypot(reynolds/2, 2*π)) / period
	p := func(x float64) float64 { return -oilDensity * speed * speed * math.Exp(2*λ*x) / 2 }
	return problem{
		"kovasznay", "laminar-flow", "Kovasznay's wake at a Reynolds number of 20", box(period, period/2, period/5), 0.004,
		fluid(slip("y0 y1 z0 z1"), boundary("x0 x1", "velocity", `"velocity":[%s,%s,"0 m/s"]`,
			expression("m/s", "%g*(1-exp(%g*x)*cos(%g*y))", speed, λ, k), expression("m/s", "%g*exp(%g*x)*sin(%g*y)", speed*λ/k, λ, k))),
		[]probe{
			{"velocity_x", at(0.006, 0.002, 0.001), speed * (1 - math.Exp(λ*0.006)*math.Cos(k*0.002)), "m/s", 0},
			{"velocity_y_mean", "", speed * 2 * math.Expm1(λ*period) / (π * k * period), "m/s", 0},
			{"pressure", at(0.015, 0.004, 0.002) + `,"minus":` + vector("m", 0.002, 0.004, 0.002), p(0.015) - p(0.002), "Pa", p(period) - p(0)},
		},
	}
}

func startUp(order, steps int) problem {
	const side, b, drop, end = 0.002, 0.005, 1, 0.1 // b is half the gap
	const g = drop / side / viscosity
	lag := func(weight func(n, k float64) float64) float64 {
		return series(func(n float64) float64 {
			k := (2*n + 1) * π / (2 * b)
			return 2 / (b * k * k * k) * math.Exp(-viscosity/oilDensity*k*k*end) * weight(n, k)
		})
	}
	return problem{
		fmt.Sprint("start-up-", order), "laminar-flow", stepped("Flow between plates from rest, by its series", order, steps), box(side, side, b), 0.002,
		fluid(slip("y0 y1 z0"), pressure("x0", drop), pressure("x1", 0)) + `,"regime":{"mode":"transient",` + stepping(end, order, steps) + "}",
		[]probe{
			{"flow_rate", on("x1"), g * side * (b*b*b/3 - lag(func(_, k float64) float64 { return 1 / k })), "m3/s", 0},
			{"velocity_x", at(0.0013, 0.001, 0), g * (b*b/2 - lag(func(n, _ float64) float64 { return alternate(n) })), "m/s", 0},
		},
	}
}
