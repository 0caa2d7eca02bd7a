package main

import (
	"fmt"
	"math"
)

// mounted holds the cases with springs, payloads, rotation, joints and special conductors.
func mounted() []problem {
	return []problem{spinningTube(), sprungTube(), loadedRod(), layeredBoard(), jointedTubes(), warmWire()}
}

func spinningTube() problem {
	const a, b, ω, ν = 0.03, 0.1, 600, poisson
	const hoop = density * ω * ω / (4 * (1 - ν)) * ((3-2*ν)*b*b + (1-2*ν)*a*a)
	return problem{
		"spinning-tube", "static-structural", "A quarter of a long, thick tube that spins", tube(a, b, 0.04, 90), 0.025,
		elastic(ν, rollers("x0 y0 z0 z1")) + fmt.Sprintf(`,"rotation":{"speed":"%d rad/s","axis":"+z","point":%s}`, ω, vector("m", 0, 0, 0)),
		[]probe{
			{"principal_stress_1_max", "", hoop, "Pa", 0},
			{"displacement_x", at(a, 0, 0.017), a * (1 - ν*ν) * hoop / young, "m", 0},
		},
	}
}

// sprungTube has u = A r + B/r, and so a radial stress of 2(λ + μ) A − 2μ B/r².
func sprungTube() problem {
	const a, b, p, k = 0.05, 0.1, 20e6, 2e12
	const ratio = (2*(lame+shear) + k*b) / (2*shear/(b*b) - k/b) // B over A
	const A = -p / (2*(lame+shear) - 2*shear*ratio/(a*a))
	return problem{
		"sprung-tube", "static-structural", "Lamé's tube in an elastic support", tube(a, b, 0.04, 90), 0.025,
		elastic(poisson, rollers("x0 y0 z0 z1"), pressure("inner", p), boundary("outer", "elastic-support", `"stiffness":"%g N/m3"`, k)),
		[]probe{
			{"displacement_x", at(a, 0, 0.017), A * (a + ratio/a), "m", 0},
			{"reaction_force_x", on("outer"), -k * A * (b + ratio/b) * b * 0.04, "N", 0},
		},
	}
}

// loadedRod vibrates along its length, with κ tan κ as its mass is to the payload's.
func loadedRod() problem {
	const length, side, payload = 1.2, 0.06, 20
	var inertias []float64
	for n := range 3 {
		κ := root(func(κ float64) float64 { return density*length*side*side/payload*math.Cos(κ) - κ*math.Sin(κ) }, float64(n)*π, (float64(n)+0.5)*π)
		inertias = append(inertias, young*κ*κ/(length*length))
	}
	return problem{
		"loaded-rod", "modal", "A guided rod with a payload, and no Poisson's ratio", box(length, side, side), 0.1,
		elastic(0, rollers("x0 y0 y1 z0 z1"), boundary("x1", "point-mass", `"mass":"%d kg","at":%s`, payload, vector("m", length, side/2, side/2))) + `,"modes":3`,
		frequencies(inertias, 2, 3),
	}
}

func layeredBoard() problem {
	const a, b, c, along, through, rise = 0.04, 0.03, 0.004, 30, 0.3, 50
	α, β := π/(2*a), π/(2*b)
	γ := math.Hypot(α, β) * math.Sqrt(along/through)
	return problem{
		"layered-board", "steady-thermal", "One Fourier mode in a board that conducts 100 times better along than through", box(a, b, c), 0.006,
		block("insulated", `"conductivity":`+vector("W/(m.K)", along, along, through), held("x1 y1 z0", 300),
			boundary("z1", "temperature", `"temperature":%s`, expression("K", "300+%d*cos(%g*x)*cos(%g*y)", rise, α, β))),
		[]probe{
			{"temperature", at(0.013, 0.007, 0.0025), 300 + rise*math.Cos(α*0.013)*math.Cos(β*0.007)*math.Sinh(γ*0.0025)/math.Sinh(γ*c), "K", rise},
			{"heat_rate", on("z1"), -through * rise * γ / math.Tanh(γ*c) / (α * β), "W", 0},
		},
	}
}

func jointedTubes() problem {
	const a, joint, b, height, h, rise = 0.01, 0.025, 0.04, 0.015, 4000, 100
	core, contact, sleeve := math.Log(joint/a)/200, 1/(h*joint), math.Log(b/joint)/30 // resistances, for each radian and metre
	whole := core + contact + sleeve
	pair := shape{inner: a, outer: b, operation: `"op":"assemble","args":{"inputs":["core","sleeve"]}`}
	pair.parts = fmt.Sprintf(`{"id":"core",%s},{"id":"sleeve",%s},`, tube(a, joint, height, 90).operation, tube(joint, b, height, 90).operation)
	return problem{
		"jointed-tubes", "steady-thermal", "A quarter of one tube inside another, with a contact conductance", pair, 0.012,
		fmt.Sprintf(`"defaultBoundary":"insulated","materials":[{"selection":"first","conductivity":"200 W/(m.K)"},{"selection":"second","conductivity":"30 W/(m.K)"}],`+
			`"interfaces":[{"between":["first","second"],"conductance":"%d W/(m2.K)"}],"boundaries":[%s,%s]`, h, held("inner", 300+rise), held("outer", 300)),
		[]probe{
			{"heat_rate", `,"between":["first","second"]`, rise / whole * height * π / 2, "W", 0},
			{"temperature_max", on("second"), 300 + rise*sleeve/whole, "K", rise},
		},
	}
}

// warmWire rises by (cos mx / cos(mL/2) − 1)/α about its middle, where m² = J² α / (σ k).
func warmWire() problem {
	const length, side, α, k, angle = 0.1, 0.02, 0.004, 400, 1.1
	rise := (1/math.Cos(angle) - 1) / α
	return problem{
		"warm-wire", "joule-heating", "A bar with cooled ends, whose resistivity more than doubles as it warms", box(length, side, side), 0.025,
		fmt.Sprintf(`"electrical":{%s},"thermal":{%s}`,
			block("insulated", fmt.Sprintf(`"electricalConductivity":"%g S/m","temperatureCoefficient":"%g 1/K","referenceTemperature":"300 K"`, siemens, α),
				boundary("x0", "current", `"current":"%g A"`, side*side*2*angle/length*math.Sqrt(siemens*k/α)), boundary("x1", "potential", `"potential":"0 V"`)),
			conductor(k, held("x0 x1", 300))),
		[]probe{
			{"temperature_max", "", 300 + rise, "K", rise},
			{"resistance", "", length / (siemens * side * side) * math.Tan(angle) / angle, "ohm", 0},
		},
	}
}
