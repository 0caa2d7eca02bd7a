package main

// The solutions are from Timoshenko and Goodier, Theory of Elasticity. Rollers on both
// flat faces make plane strain exact in three dimensions.

import (
	"fmt"
	"math"
)

// The steel of all cases.
const (
	young, poisson, density, expansion = 200e9, 0.3, 8000.0, 12e-6

	shear = young / (2 + 2*poisson)
	lame  = 2 * shear * poisson / (1 - 2*poisson)
)

func elastic(ν float64, boundaries ...string) string {
	return block("free", fmt.Sprintf(`"youngsModulus":"%g Pa","poissonRatio":%g,"density":"%g kg/m3","thermalExpansion":"%g 1/K"`, young, ν, density, expansion), boundaries...)
}

func rollers(selections string) string { return boundary(selections, "roller", "") }

func pressure(selection string, pascals float64) string {
	return boundary(selection, "pressure", `"pressure":"%g Pa"`, pascals)
}

// The faces x = 0 and y = 0 as planes of antisymmetry, which for a plate are simple supports.
var (
	hingeX = boundary("x0", "prescribed-displacement", `"displacement":[null,"0 m","0 m"]`)
	hingeY = boundary("y0", "prescribed-displacement", `"displacement":["0 m",null,"0 m"]`)
)

func statics() []problem {
	return []problem{
		lameTube("thick-tube", "Lamé's tube under pressure: a quarter, with radii as 1 to 2", 0.05, 0.1, 0.025),
		lameTube("thin-tube", "The same, with a wall of a twentieth of the radius", 0.095, 0.1, 0.025),
		lameSphere(), kirsch(), torsion(), navierPlate(),
	}
}

func lameTube(name, about string, a, b, size float64) problem {
	const p, height = 20e6, 0.04
	A := p * a * a / (b*b - a*a)
	radial, hoop, axial := -p, A*(1+b*b/(a*a)), 2*poisson*A
	return problem{
		name, "static-structural", about, tube(a, b, height, 90), size, elastic(poisson, rollers("x0 y0 z0 z1"), pressure("inner", p)),
		[]probe{
			{"displacement_x", at(a, 0, 0.017), (1 + poisson) * A / young * ((1-2*poisson)*a + b*b/a), "m", 0},
			{"von_mises_stress_max", "", math.Sqrt(radial*(radial-hoop) + hoop*(hoop-axial) + axial*(axial-radial)), "Pa", 0},
			{"stress_yy_mean", on("y0"), p * a / (b - a), "Pa", 0},
		},
	}
}

func lameSphere() problem {
	const a, b, p = 0.05, 0.1, 50e6
	const A = p * a * a * a / (b*b*b - a*a*a)
	return problem{
		"thick-sphere", "static-structural", "Lamé's sphere under pressure: an eighth", shell(a, b, 90), 0.03, elastic(poisson, rollers("x0 y0 z0"), pressure("inner", p)),
		[]probe{
			{"displacement_magnitude_mean", on("inner"), A / young * ((1-2*poisson)*a + (1+poisson)*b*b*b/(2*a*a)), "m", 0},
			{"principal_stress_1_max", "", A * (1 + b*b*b/(2*a*a*a)), "Pa", 0},
			{"von_mises_stress", at(0.02, 0.03, 0.06), 1.5 * A * b * b * b / (0.07 * 0.07 * 0.07), "Pa", 0},
			{"mass", "", density * π * (b*b*b - a*a*a) / 6, "kg", 0},
		},
	}
}

func kirsch() problem {
	const a, side, thickness, s = 0.01, 0.04, 0.004, 50e6
	// Each stress is s (c + q (c₂ f(2θ) + c₄ f(4θ)) + q² c₅ f(4θ)), with q = a²/r².
	stress := func(f string, c, c2, c4, c5 float64) string {
		return expression("Pa", "%g*(%g+%[3]s*(%[4]g*%[7]s(2*atan2(y,x))+(%[5]g+%[6]g*%[3]s)*%[7]s(4*atan2(y,x))))", s, c, fmt.Sprintf("(%g/(x^2+y^2))", a*a), c2, c4, c5, f)
	}
	xx, yy, xy := stress("cos", 1, -1.5, -1, 1.5), stress("cos", 0, -0.5, 1, -1.5), stress("sin", 0, -0.5, -1, 1.5)
	const traction = `"traction":[%s,%s,"0 Pa"]`
	return problem{
		"kirsch", "static-structural", "Kirsch's hole: a quarter, with the exact tractions on its far faces",
		shape{operation: prism(polygon(a, 0, side, 0, side, side, 0, side, 0, a)+arc(a, 90, 0), thickness)}, 0.007,
		elastic(poisson, rollers("x0 y0 z0 z1"), boundary("x1", "uniform-traction", traction, xx, xy), boundary("y1", "uniform-traction", traction, xy, yy)),
		[]probe{
			{"stress_xx_max", "", 3 * s, "Pa", 0},
			{"stress_yy", at(a, 0, thickness/2), -s, "Pa", 0},
			{"displacement_x", at(a, 0, 0), 3 * s * a * (1 - poisson*poisson) / young, "m", 0},
		},
	}
}

func torsion() problem {
	const a, b, length, twist = 0.02, 0.01, 0.03, 0.05 // half the sides; radians a metre
	sum := func(term func(n, k float64) float64) float64 {
		return series(func(n float64) float64 { return term(n, (2*n+1)*π/(2*b)) })
	}
	constant := 16*a*b*b*b/3 - sum(func(_, k float64) float64 { return 32 * math.Tanh(k*a) / (b * math.Pow(k, 5)) })
	peak := 2*b - sum(func(_, k float64) float64 { return 4 / (b * k * k) * coshRatio(0, k*a) })
	warping := -a*b + sum(func(_, k float64) float64 { return 4 * math.Tanh(k*a) / (b * k * k * k) })
	return problem{
		"torsion", "static-structural", "Saint-Venant's torsion of a rectangular bar: a quarter, free to warp", box(a, b, length), 0.008,
		elastic(poisson, hingeX, hingeY, boundary("z0 z1", "prescribed-displacement", `"displacement":[%s,%s,null]`, expression("m", "-%g*z*y", twist), expression("m", "%g*z*x", twist))),
		[]probe{
			{"reaction_moment_z", on("z1") + at(0, 0, 0), shear * twist * constant / 4, "N.m", 0},
			{"von_mises_stress_max", "", math.Sqrt(3) * shear * twist * peak, "Pa", 0},
			{"displacement_z", at(a, b, length/2), twist * warping, "m", 0},
		},
	}
}

// navierPlate is a simply supported square plate under one sine wave of pressure. Through
// its thickness it behaves as a strip of wave number k, whose Airy function is f(z) sin kx
// with f = A sinh kz + B z cosh kz + C cosh kz + D z sinh kz about the middle plane.
func navierPlate() problem {
	const half, c, q = 0.1, 0.002, 1e4 // of the side and of the thickness
	α := π / (2 * half)
	k := math.Sqrt2 * α
	sh, ch, f := math.Sinh(k*c), math.Cosh(k*c), q/(2*k*k)
	A, B := f*(ch+k*c*sh)/(sh*ch-k*c), -f*k*ch/(sh*ch-k*c)
	D := -f * k * sh / (sh*ch + k*c)
	f1, f3 := A*k+B, k*k*(A*k+3*B) // derivatives at z = 0
	deflection := -f1/shear + (1+poisson)*((1-poisson)*f3+poisson*k*k*f1)/(young*k*k)
	return problem{
		"thin-plate", "static-structural", "A quarter of a simply supported plate, 50 times as wide as thick, under a sine wave of pressure, by three-dimensional elasticity",
		box(half, half, 2*c), 0.025,
		elastic(poisson, hingeX, hingeY, rollers("x1 y1"), boundary("z1", "pressure", `"pressure":%s`, expression("Pa", "%g*sin(%[2]g*x)*sin(%[2]g*y)", q, α))),
		[]probe{
			{"displacement_z", at(half, half, c), deflection, "m", 0},
			{"stress_xx_max", "", (1 + poisson) * k * (D*ch - B*sh), "Pa", 0},
			{"reaction_force_z", on("x0"), q / (2 * α * α), "N", 0},
		},
	}
}

func thermalStress() []problem {
	const a, b, height, rise = 0.04, 0.1, 0.04, 100
	const stiff = expansion * young / (1 - poisson)
	ln := math.Log(b / a)
	mean := rise * (1/(2*ln) - a*a/(b*b-a*a))
	hoop := stiff * (mean - rise)
	const ballMean = rise * 4.0 / 7 // of rise (1 − r⁴/b⁴)
	return []problem{{
		"hot-tube", "thermal-stress", "A quarter of a tube with a hot bore and held ends", tube(a, b, height, 90), 0.025,
		fmt.Sprintf(`"referenceTemperature":"300 K","thermal":{%s},"structural":{%s}`, conductor(45, held("inner", 300+rise), held("outer", 300)), elastic(poisson, rollers("x0 y0 z0 z1"))),
		[]probe{
			{"stress_yy", at(a, 0, 0.017), hoop, "Pa", 0},
			{"stress_zz_min", "", poisson*hoop - expansion*young*rise, "Pa", 0},
			{"displacement_magnitude_mean", on("outer"), (1 + poisson) * expansion * b * mean, "m", 0},
			{"reaction_force_z", on("z0"), expansion * young * mean * π * (b*b - a*a) / 4, "N", 0},
		},
	}, {
		"hot-ball", "thermal-stress", "An eighth of a ball whose temperature falls as the fourth power of the radius", shell(0, b, 90), 0.035,
		fmt.Sprintf(`"referenceTemperature":"300 K","temperature":%s,"structural":{%s}`, expression("K", "300+%d*(1-((x^2+y^2+z^2)/%g)^2)", rise, b*b), elastic(poisson, rollers("x0 y0 z0"))),
		[]probe{
			{"von_mises_stress_max", "", stiff * ballMean, "Pa", 0},
			{"stress_xx", at(0, 0, 0), 2 * stiff * (ballMean - rise) / 3, "Pa", 0},
			{"displacement_x", at(b, 0, 0), expansion * b * ballMean, "m", 0},
		},
	}}
}
