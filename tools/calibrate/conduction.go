package main

// The series are from Carslaw and Jaeger, Conduction of Heat in Solids.

import (
	"fmt"
	"math"
)

func conductor(k float64, boundaries ...string) string {
	return block("insulated", fmt.Sprintf(`"conductivity":"%g W/(m.K)"`, k), boundaries...)
}

func held(selections string, kelvin float64) string {
	return boundary(selections, "temperature", `"temperature":"%g K"`, kelvin)
}

func film(selections string, h, ambient float64) string {
	return boundary(selections, "convection", `"coefficient":"%g W/(m2.K)","ambient":"%g K"`, h, ambient)
}

func steadyHeat() []problem {
	return []problem{
		fourierBox(), radiatingShell(),
		cooledPlate("nafems-t4", "NAFEMS T4, by its series. The flux is singular where the held and the cooled face meet", 0.6, 1, 0.15, 52, 750, 0.15),
		cooledPlate("thin-fin", "Half of a fin 2 mm thick and 60 mm long, by the same series", 0.001, 0.06, 0.02, 15, 100, 0.01),
	}
}

func fourierBox() problem {
	const a, b, c, k, rise = 0.1, 0.06, 0.05, 50, 100
	α, β := π/(2*a), π/(2*b)
	γ := math.Hypot(α, β)
	peak := k * rise * γ / math.Tanh(γ*c)
	return problem{
		"fourier-box", "steady-thermal", "One Fourier mode in a box", box(a, b, c), 0.025,
		conductor(k, held("x1 y1 z0", 300), boundary("z1", "temperature", `"temperature":%s`, expression("K", "300+%d*cos(%g*x)*cos(%g*y)", rise, α, β))),
		[]probe{
			{"temperature", at(0.023, 0.017, 0.031), 300 + rise*math.Cos(α*0.023)*math.Cos(β*0.017)*math.Sinh(γ*0.031)/math.Sinh(γ*c), "K", rise},
			{"temperature_mean", "", 300 + rise*math.Tanh(γ*c/2)/(α*β*γ*a*b*c), "K", rise},
			{"heat_rate", on("z1"), -peak / (α * β), "W", 0},
			{"heat_flux_magnitude_max", "", peak, "W/m2", 0},
		},
	}
}

func radiatingShell() problem {
	const a, b, k, h, gas, room, ε, σ = 0.04, 0.1, 2, 150, 1200, 300, 0.8, 5.670374419e-8
	const wall, inside = (1/a - 1/b) / (4 * π * k), 1 / (4 * π * a * a * h) // resistances
	skin := root(func(t float64) float64 {
		return (gas-t)/(wall+inside) - 4*π*b*b*ε*σ*(t*t*t*t-room*room*room*room)
	}, room, gas)
	rate := (gas - skin) / (wall + inside)
	return problem{
		"radiating-shell", "steady-thermal", "An eighth of a hollow sphere, with convection inside and radiation outside", shell(a, b, 90), 0.03,
		conductor(k, film("inner", h, gas), boundary("outer", "radiation", `"emissivity":%g,"ambient":"%d K"`, ε, room)),
		[]probe{
			{"temperature_max", "", skin + rate*wall, "K", rate * wall},
			{"temperature", at(0.02, 0.03, 0.06), skin + rate*(1/0.07-1/b)/(4*π*k), "K", rate * wall},
			{"heat_rate", on("outer"), rate / 8, "W", 0},
		},
	}
}

// cooledPlate is held 100 K above its surroundings at y = 0, and cooled at x = a and y = b.
func cooledPlate(name, about string, a, b, depth, k, h, size float64) problem {
	const rise = 100
	H := h / k
	sum := func(term func(β, slope float64) float64) float64 {
		return series(func(n float64) float64 {
			β := root(func(β float64) float64 { return β*math.Sin(β*a) - H*math.Cos(β*a) }, n*π/a, (n+0.5)*π/a)
			return rise * math.Sin(β*a) / (β*a/2 + math.Sin(2*β*a)/4) * term(β, β+H*math.Tanh(β*b))
		})
	}
	temperature := func(x, y float64) float64 {
		return sum(func(β, slope float64) float64 {
			return math.Cos(β*x) * coshRatio(β*(b-y), β*b) * (β + H*math.Tanh(β*(b-y))) / slope
		})
	}
	rate := sum(func(β, slope float64) float64 { return k * depth * math.Sin(β*a) * (β*math.Tanh(β*b) + H) / slope })
	span := rise - temperature(a, b)
	return problem{
		name, "steady-thermal", about, box(a, b, depth), size, conductor(k, held("y0", 273.15+rise), film("x1 y1", h, 273.15)),
		[]probe{
			{"temperature", at(a, b/5, 0), 273.15 + temperature(a, b/5), "K", span},
			{"heat_rate", on("y0"), -rate, "W", 0},
		},
	}
}

func transientHeat() []problem {
	return []problem{heatedBar(1, 64), heatedBar(2, 16), quenchedBall(1, 20), quenchedBall(2, 40)}
}

func stepping(end float64, order, steps int) string {
	return fmt.Sprintf(`"time":{"timestep":"%g s","steps":%d,"order":%d,"frames":1}`, end/float64(steps), steps, order)
}

func stepped(about string, order, steps int) string {
	return fmt.Sprintf("%s, in %d steps of order %d", about, steps, order)
}

func storing(k, ρ, c float64, boundaries ...string) string {
	return block("insulated", fmt.Sprintf(`"conductivity":"%g W/(m.K)","density":"%g kg/m3","heatCapacity":"%g J/(kg.K)"`, k, ρ, c), boundaries...)
}

func heatedBar(order, steps int) problem {
	const length, k, ρ, c, ω, end = 0.1, 35, 7200, 440.5, π / 40, 32
	// A straight line follows the end, and sine modes lag behind it.
	field := func(line float64, weight func(β float64) float64) float64 {
		return 273.15 + 100*math.Sin(ω*end)*line + series(func(n float64) float64 {
			β := (n + 1) * π / length
			λ := k / (ρ * c) * β * β
			return -200 * alternate(n) / (β * length) * ω * (λ*(math.Cos(ω*end)-math.Exp(-λ*end)) + ω*math.Sin(ω*end)) / (λ*λ + ω*ω) * weight(β)
		})
	}
	temperature := func(x float64) float64 { return field(x/length, func(β float64) float64 { return math.Sin(β * x) }) }
	span := 0.0
	for i := range 11 {
		span = max(span, temperature(length*(0.9+0.01*float64(i)))-273.15)
	}
	return problem{
		fmt.Sprint("nafems-t3-", order), "transient-thermal", stepped("NAFEMS T3, by its series", order, steps), box(length, 0.015, 0.015), 0.015,
		storing(k, ρ, c, held("x0", 273.15), boundary("x1", "temperature", `"temperature":%s`, expression("degC", "100*sin(pi*t/40)"))) +
			`,"initialTemperature":"0 degC",` + stepping(end, order, steps),
		[]probe{
			{"temperature", at(0.08, 0.005, 0.005), temperature(0.08), "K", span},
			{"temperature_mean", "", field(0.5, func(β float64) float64 { return (1 - math.Cos(β*length)) / (β * length) }), "K", span},
		},
	}
}

func quenchedBall(order, steps int) problem {
	const radius, k, ρ, c, h, drop, end = 0.05, 40.0, 7800, 480, 2400, 500, 40
	const biot, fourier = h * radius / k, k / (ρ * c) * end / (radius * radius)
	excess := func(weight func(ζ float64) float64) float64 {
		return series(func(n float64) float64 {
			if n > 50 { // nothing is left of these
				return 0
			}
			ζ := root(func(ζ float64) float64 { return 1 - ζ/math.Tan(ζ) - biot }, (n+0.01)*π, (n+1)*π)
			return drop * 4 * (math.Sin(ζ) - ζ*math.Cos(ζ)) / (2*ζ - math.Sin(2*ζ)) * math.Exp(-ζ*ζ*fourier) * weight(ζ)
		})
	}
	centre, skin := excess(func(float64) float64 { return 1 }), excess(func(ζ float64) float64 { return math.Sin(ζ) / ζ })
	return problem{
		fmt.Sprint("quenched-ball-", order), "transient-thermal", stepped("An eighth of a ball that is quenched, by its series", order, steps), shell(0, radius, 90), 0.02,
		storing(k, ρ, c, film("outer", h, 300)) + fmt.Sprintf(`,"initialTemperature":"%d K",`, 300+drop) + stepping(end, order, steps),
		[]probe{
			{"temperature_max", "", 300 + centre, "K", centre - skin},
			{"heat_rate", on("outer"), h * skin * π * radius * radius / 2, "W", 0},
		},
	}
}

// The conductor of the electrical cases, and the ring that most are made of.
const (
	siemens                     = 1e6
	ringIn, ringOut, ringHeight = 0.01, 0.04, 0.015
)

func terminals(plus, minus string, volts float64) string {
	return block("insulated", fmt.Sprintf(`"electricalConductivity":"%g S/m"`, siemens),
		boundary(plus, "potential", `"potential":"%g V"`, volts), boundary(minus, "potential", `"potential":"0 V"`))
}

func current() []problem {
	const width, arm, thickness, amperes = 0.01, 0.03, 0.002, 100
	ln := math.Log(ringOut / ringIn)
	// The corner of a strip counts as 1 − 2 ln 2/π squares, by a conformal map.
	bent := (2*arm/width + 1 - 2*math.Ln2/π) / (siemens * thickness)
	return []problem{{
		"coaxial", "dc-conduction", "Radial current in a whole ring", tube(ringIn, ringOut, ringHeight, 360), 0.015, terminals("inner", "outer", 0.01),
		[]probe{
			{"resistance", "", ln / (2 * π * siemens * ringHeight), "ohm", 0},
			{"potential", at(0.009, 0.012, 0.006), 0.01 * math.Log(ringOut/0.015) / ln, "V", 0.01},
			{"current_density_magnitude_max", "", 0.01 * siemens / (ringIn * ln), "A/m2", 0},
		},
	}, {
		"l-conductor", "dc-conduction", "A flat L, by a conformal map. The current is singular at the inner corner",
		shape{operation: prism(polygon(0, 0, width+arm, 0, width+arm, width, width, width, width, width+arm, 0, width+arm), thickness)}, 0.006,
		block("insulated", fmt.Sprintf(`"electricalConductivity":"%g S/m"`, siemens),
			boundary("x1", "current", `"current":"%d A"`, amperes), boundary("y1", "potential", `"potential":"0 V"`)),
		[]probe{
			{"resistance", "", bent, "ohm", 0},
			{"potential_mean", on("x1"), amperes * bent, "V", amperes * bent},
		},
	}}
}

// jouleHeating sends current round a bend whose curved faces are cooled. The source
// falls as 1/r², and T − T₀ = q ln(r/a) ln(b/r)/2k.
func jouleHeating() []problem {
	const volts, k = 0.1, 20
	const q = siemens * volts * volts / (π * π / 4)
	ln := math.Log(ringOut / ringIn)
	rise, power := q*ln*ln/(8*k), q*ln*ringHeight*π/2
	return []problem{{
		"heated-bend", "joule-heating", "Current round a quarter ring whose curved faces are cooled", tube(ringIn, ringOut, ringHeight, 90), 0.01,
		fmt.Sprintf(`"electrical":{%s},"thermal":{%s}`, terminals("x0", "y0", volts), conductor(k, held("inner outer", 300))),
		[]probe{
			{"joule_power", "", power, "W", 0},
			{"temperature_max", "", 300 + rise, "K", rise},
			{"temperature", at(0.018, 0.024, 0.006), 300 + q*math.Log(0.03/ringIn)*math.Log(ringOut/0.03)/(2*k), "K", rise},
			{"heat_rate", on("inner"), power / 2, "W", 0},
		},
	}}
}
