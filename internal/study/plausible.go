package study

import (
	"fmt"
	"math"
	"slices"

	"github.com/proofload/proofload/internal/units"
)

// substance is what one material entry says, in SI. What it does not say is zero.
type substance struct {
	density, young, poisson, yield, expansion     float64
	conductivity, capacity, electrical, viscosity float64
}

func optional(q *units.Quantity) float64 {
	if q == nil {
		return 0
	}
	return q.Value
}

func (m Material) solids() string { return m.Selection }

func (m elasticMaterial) substance() substance {
	return substance{density: m.density(), young: m.Young.Value, poisson: m.Poisson, yield: optional(m.Yield), expansion: optional(m.Expansion)}
}

func (m thermalMaterial) substance() substance {
	return substance{density: m.density(), conductivity: m.Conductivity.largest(), expansion: optional(m.Expansion)}
}

func (m storingMaterial) substance() substance {
	s := m.thermalMaterial.substance()
	s.capacity = m.Capacity.Value
	return s
}

func (m electricalMaterial) substance() substance {
	return substance{density: m.density(), electrical: m.Conductivity.largest()}
}

func (m fluid) substance() substance {
	return substance{density: m.density(), viscosity: m.Viscosity.Value}
}

// doubt is a value that no real material has, alone or with the others.
type doubt struct {
	key   string
	holds bool
	what  string // the value, and what is wrong with it
	slip  string // the likely cause
}

// doubts lists every rule, the likelier cause first. Each limit lies beyond the
// real materials that its comment names.
func (s substance) doubts() []doubt {
	within := func(value, lo, hi float64) bool { return lo < value && value < hi }
	ρ, e := s.density, s.young
	rubbery := s.poisson >= 0.45
	density, modulus, yield := fmt.Sprintf("a density of %.4g kg/m3", ρ), "a Young's modulus of "+pascals(e), "a yield strength of "+pascals(s.yield)
	conductivity, capacity := fmt.Sprintf("a conductivity of %.4g W/(m.K)", s.conductivity), fmt.Sprintf("a heat capacity of %.4g J/(kg.K)", s.capacity)
	viscosity, electrical := fmt.Sprintf("a viscosity of %.4g Pa.s", s.viscosity), fmt.Sprintf("an electrical conductivity of %.4g S/m", s.electrical)
	expansion := fmt.Sprintf("a thermal expansion of %.4g 1/K", s.expansion)
	const grams, prefix = "Was it in g/cm3, each of which is 1000 kg/m3?", "Was a larger unit meant, such as GPa for MPa?"
	return []doubt{
		// Osmium has 22,600 kg/m3. Sound travels at up to 21 km/s, in carbon. Only gases
		// and the softest foams are as light as 25 kg/m3, and they conduct little.
		{"density", ρ > 25e3, density + ", more than any material has", "Was a number in kg/m3 given the unit g/cm3?"},
		{"density", within(ρ, 0, 1e-4), density + ", which is nearly a vacuum", "Was it in t/mm3 or kg/mm3, or in lb/in3 divided by g?"},
		{"youngsModulus", e > 1.3e12, modulus + ", more than diamond has", "Was a number in MPa or Pa given the unit GPa?"},
		{"density", ρ > 0 && (e > 25e3*25e3*ρ && e <= 1.3e12 || ρ < 5 && e > 2e6), density + ", too little for " + modulus, grams},
		{"density", within(ρ, 0, 25) && (s.conductivity > 2 || s.electrical > 1e5), density + ", too little for so good a conductor", grams},
		{"density", within(ρ, 0, 25) && s.viscosity > 2e-4, density + ", which is a gas's, with " + viscosity + ", which is a liquid's", grams + " Or was the viscosity in mPa.s?"},

		// Soils and filled rubbers are the densest soft materials. Rubbers and soft foams
		// stretch by more than their length, but at low stress.
		{"youngsModulus", ρ > 2500 && within(e, 0, 1e9) && !rubbery, modulus + ", too little for " + density, prefix},
		{"yieldStrength", s.yield > 15e9, yield + ", more than any bulk material has", "Was MPa meant?"},
		{"youngsModulus", s.yield <= 15e9 && (s.yield > max(0.2*e, 70e6) || s.yield > max(e, 1e6) && !rubbery), modulus + ", too little for " + yield, prefix},
		{"youngsModulus", within(e, 0, 10) || within(e, 0, 1e3) && s.poisson < 0.4, modulus + ", less than any foam has", "Was GPa or MPa meant?"},
		{"youngsModulus", ρ == 0 && s.yield == 0 && within(s.poisson, 0.26, 0.311) && (within(e, 189e6, 216e6) || within(e, 189e3, 216e3)),
			modulus + ", which has steel's digits and Poisson's ratio, but steel has about 210 GPa", prefix + " If it is a foam, give its density."},
		{"yieldStrength", e <= 1.3e12 && within(s.yield, 0, 1e-5*e), yield + ", too little for " + modulus, "Was MPa meant?"}, // indium has 1e-4

		// Diamond has 2,200 W/(m.K) and vacuum panels 0.004; glasses are the poorest dense conductors.
		{"conductivity", s.conductivity > 5e3, conductivity + ", more than any material has at room temperature", "Was a number in W/(m.K) given the unit W/(mm.K)?"},
		{"conductivity", within(s.conductivity, 0, 1e-3), conductivity + ", less than any insulation has in air", "Was it in W/(mm.K)?"},
		{"conductivity", ρ > 2600 && within(s.conductivity, 0, 0.25) || ρ > 6500 && within(s.conductivity, 0, 0.5), conductivity + ", too little for " + density, "Was it in W/(mm.K)?"},

		// Uranium has 116 J/(kg.K) and hydrogen 14,300.
		{"heatCapacity", within(s.capacity, 0, 50), capacity + ", less than any material has at room temperature", "Was it in kJ/(kg.K) or J/(g.K)?"},
		{"heatCapacity", s.capacity > 2e4, capacity + ", more than hydrogen has", "Was J meant for kJ, or was it in mJ/(t.K)?"},

		// Silicone has 3e-4 1/K, and glass ceramics as little as 7e-9.
		{"thermalExpansion", math.Abs(s.expansion) > 2e-3, expansion + ", more than any solid has", "Was it in µm/(m.K), each of which is 1e-6 1/K?"},
		{"thermalExpansion", within(math.Abs(s.expansion), 0, 1e-9), expansion + ", less than any solid has", "Was the factor of 1e-6 applied twice?"},

		// Silver has 63 MS/m. Nothing as dense as steel or copper is nearly an insulator.
		{"electricalConductivity", s.electrical > 1e8, electrical + ", more than silver has at room temperature", "Was a number in S/m given the unit MS/m?"},
		{"electricalConductivity", within(ρ, 7700, 9000) && within(s.electrical, 0, 1e3), electrical + ", too little for a metal with " + density, "Was MS/m meant, or is it a resistivity?"},

		// Hydrogen has 9e-6 Pa.s, and liquefied gases 3e-5 or more. Glass is solid from 1e12.
		{"dynamicViscosity", within(s.viscosity, 0, 1e-6) || ρ > 500 && within(s.viscosity, 0, 2e-5), viscosity + ", too little for " + density, "Is it the kinematic viscosity, in m2/s? Multiply that by the density."},
		{"dynamicViscosity", s.viscosity > 1e13, viscosity + ", which is a solid's", "Was mPa.s meant for MPa.s?"},
	}
}

func pascals(value float64) string {
	prefix := int(max(0, min(3, math.Log10(value)/3)))
	return fmt.Sprintf("%.6g %sPa", value/math.Pow(1000, float64(prefix)), []string{"", "k", "M", "G"}[prefix])
}

// doubtMaterials gives the first doubt about each key of each material of a block.
func doubtMaterials[M interface {
	substance() substance
	solids() string
}](p *plan, block string, materials []M) {
	for i, m := range materials {
		var doubted []string
		for _, d := range m.substance().doubts() {
			if d.holds && !slices.Contains(doubted, d.key) {
				doubted = append(doubted, d.key)
				p.warn("implausible_material", fmt.Sprintf("/physics%s/materials/%d/%s", block, i, d.key), "The material of %q has %s. %s", m.solids(), d.what, d.slip)
			}
		}
	}
}

// Most parts measure between these, in metres, and a slip of 1000 takes most beyond them.
const smallestPart, largestPart = 0.5e-3, 20

// doubtInputs warns about materials and sizes that suggest a wrong unit.
func (p *plan) doubtInputs() {
	switch block := p.Physics.(type) {
	case *steadyBlock:
		doubtMaterials(p, "", block.Materials)
	case *transientBlock:
		doubtMaterials(p, "", block.Materials)
	case *structuralBlock:
		doubtMaterials(p, "", block.Materials)
	case *modalBlock:
		doubtMaterials(p, "", block.Materials)
	case *bucklingBlock:
		doubtMaterials(p, "", block.Materials)
	case *electricalBlock:
		doubtMaterials(p, "", block.Materials)
	case *flowBlock:
		doubtMaterials(p, "", block.Materials)
	case *thermalStressBlock:
		if block.Thermal != nil {
			doubtMaterials(p, "/thermal", block.Thermal.Materials)
		}
		doubtMaterials(p, "/structural", block.Structural.Materials)
	case *jouleBlock:
		doubtMaterials(p, "/electrical", block.Electrical.Materials)
		doubtMaterials(p, "/thermal", block.Thermal.Materials)
	}
	remedy := "export it again with the right unit of length"
	if p.Model.Recipe != nil {
		remedy = `set the recipe's "unit", which is m unless it is given`
	}
	switch size := p.model.Bounds().Size(); {
	case slices.Max(size[:]) > largestPart:
		p.warn("implausible_size", "/model", "The model is %.4g m long. If its numbers were meant as millimetres, %s.", slices.Max(size[:]), remedy)
	case slices.Max(size[:]) < smallestPart:
		p.warn("implausible_size", "/model", "The model is only %.4g mm long. If its numbers were meant as metres or inches, %s.", 1000*slices.Max(size[:]), remedy)
	}
}
