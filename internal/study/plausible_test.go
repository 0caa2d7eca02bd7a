package study

import (
	"fmt"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/cad"
	"github.com/proofload/proofload/internal/geom"
)

func doubtsAbout(t *testing.T, physics string, length float64) []Issue {
	t.Helper()
	s, err := Decode(fmt.Appendf(nil, `{"model":{"path":"part.step"},"selections":[{"name":"body","where":{"dimension":3}}],"physics":%s}`, physics))
	if err != nil {
		t.Fatal(err)
	}
	model := &cad.Model{Entities: []cad.Entity{{Dimension: 3, Tag: 1, Bounds: geom.Bound(geom.Vec{}, geom.Vec{length, length / 2, length / 10})}}}
	p := &plan{presenter: presenter{Study: s}, binder: &binder{binding: &binding{model: model}}}
	p.doubtInputs()
	return p.warnings
}

// madeOf returns a physics block, given its material as "key=value; key=value".
func madeOf(material string) string {
	entry := `"selection":"body"`
	for member := range strings.SplitSeq(material, "; ") {
		key, value, _ := strings.Cut(member, "=")
		if key != "ν" {
			value = `"` + value + `"`
		}
		entry += fmt.Sprintf(`,%q:%s`, map[string]string{
			"E": "youngsModulus", "ν": "poissonRatio", "ρ": "density", "Y": "yieldStrength", "α": "thermalExpansion",
			"k": "conductivity", "c": "heatCapacity", "σ": "electricalConductivity", "μ": "dynamicViscosity",
		}[key], value)
	}
	kind := map[rune]string{
		'E': `"static-structural"`, 'k': `"steady-thermal"`, 'σ': `"dc-conduction"`, 'μ': `"laminar-flow"`,
		'c': `"transient-thermal","initialTemperature":"300 K","time":{"timestep":"1 s","steps":1}`,
	}[[]rune(material)[0]]
	return fmt.Sprintf(`{"kind":%s,"materials":[{%s}],"boundaries":[]}`, kind, entry)
}

func TestRealMaterialsAreNotDoubted(t *testing.T) {
	for name, material := range map[string]string{
		"steel":        "E=210 GPa; ν=0.3; ρ=7850 kg/m3; Y=1800 MPa; α=12e-6 1/K",
		"lead":         "E=16 GPa; ν=0.44; ρ=11340 kg/m3; Y=5 MPa",
		"diamond":      "E=1220 GPa; ν=0.07; ρ=3515 kg/m3",
		"rubber":       "E=1.5 MPa; ν=0.499; ρ=930 kg/m3; Y=25 MPa; α=2.2e-4 1/K",
		"polyurethane": "E=26 MPa; ν=0.48; Y=50 MPa",
		"polyethylene": "E=200 MPa; ν=0.45",
		"rigid foam":   "E=210 MPa; ν=0.3; ρ=200 kg/m3; Y=5 MPa",
		"soft foam":    "E=50 kPa; ν=0.3; ρ=9 kg/m3; Y=120 kPa",
		"gel":          "E=500 Pa; ν=0.49; ρ=1000 kg/m3",
		"clay":         "E=20 MPa; ν=0.35; ρ=2000 kg/m3",
		"Zerodur":      "E=90 GPa; ν=0.24; α=2e-8 1/K",
		"still air":    "c=1005 J/(kg.K); k=0.026 W/(m.K); ρ=1.2 kg/m3",
		"hydrogen":     "c=14300 J/(kg.K); k=0.18 W/(m.K); ρ=0.084 kg/m3",
		"gold":         "c=129 J/(kg.K); k=318 W/(m.K); ρ=19300 kg/m3",
		"vacuum panel": "k=0.004 W/(m.K); ρ=190 kg/m3",
		"PTFE":         "k=0.25 W/(m.K); ρ=2200 kg/m3",
		"silver":       "σ=63 MS/m; ρ=10490 kg/m3",
		"glass":        "σ=1e-12 S/m; ρ=2500 kg/m3",
		"air":          "μ=1.8e-5 Pa.s; ρ=1.2 kg/m3",
		"mercury":      "μ=1.5 cP; ρ=13546 kg/m3",
		"pitch":        "μ=2e8 Pa.s; ρ=1100 kg/m3",
	} {
		if warnings := doubtsAbout(t, madeOf(material), 0.1); warnings != nil {
			t.Errorf("%s: %v", name, warnings)
		}
	}
}

func TestUnitSlipsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"E=210 MPa; ν=0.3; ρ=7850 kg/m3", "youngsModulus", "210 MPa, too little for a density of 7850 kg/m3. Was a larger unit meant, such as GPa"},
		{"E=210 MPa; ν=0.3; Y=250 MPa", "youngsModulus", "yield strength of 250 MPa"},
		{"E=210 MPa; ν=0.3", "youngsModulus", "steel has about 210 GPa"},
		{"E=69000 Pa; ν=0.33; ρ=2700 kg/m3; Y=240 MPa", "youngsModulus", "69 kPa"},
		{"E=69 Pa; ν=0.33", "youngsModulus", "GPa"},
		{"E=210000 GPa; ν=0.3; ρ=7850 kg/m3; Y=250 MPa", "youngsModulus", "diamond"},
		{"E=210 GPa; ν=0.3; ρ=7.85 kg/m3", "density", "g/cm3"},
		{"E=2 GPa; ν=0.35; ρ=1.05 kg/m3", "density", "g/cm3"},
		{"E=210 GPa; ν=0.3; ρ=7.85e-9 kg/m3", "density", "t/mm3"},
		{"E=210 GPa; ν=0.3; ρ=7850 g/cm3", "density", "kg/m3 given the unit g/cm3"},
		{"E=210 GPa; ν=0.3; Y=250 GPa", "yieldStrength", "MPa"},
		{"E=210 GPa; ν=0.3; Y=250 Pa", "yieldStrength", "MPa"},
		{"E=210 GPa; ν=0.3; α=12 1/K", "thermalExpansion", "1e-6"},
		{"k=45 W/(mm.K)", "conductivity", "W/(mm.K)"},
		{"k=0.167 W/(m.K); ρ=2700 kg/m3", "conductivity", "W/(mm.K)"},
		{"c=0.47 J/(kg.K); k=45 W/(m.K); ρ=7850 kg/m3", "heatCapacity", "kJ"},
		{"c=470 kJ/(kg.K); k=45 W/(m.K); ρ=7850 kg/m3", "heatCapacity", "kJ"},
		{"c=470 J/(kg.K); k=45 W/(m.K); ρ=7.85 kg/m3", "density", "g/cm3"},
		{"σ=58 S/m; ρ=8960 kg/m3", "electricalConductivity", "MS/m"},
		{"σ=5.8e7 MS/m", "electricalConductivity", "silver"},
		{"μ=1e-6 Pa.s; ρ=998 kg/m3", "dynamicViscosity", "kinematic"},
		{"μ=1 cP; ρ=0.998 kg/m3", "density", "g/cm3"},
	} {
		warnings := doubtsAbout(t, madeOf(c[0]), 0.1)
		if len(warnings) != 1 || warnings[0].Path != "/physics/materials/0/"+c[1] || !strings.Contains(warnings[0].Message, c[2]) {
			t.Errorf("%s: got %v, want one warning about %s with %q", c[0], warnings, c[1], c[2])
		}
	}
}

func TestEveryPhysicsIsDoubted(t *testing.T) {
	for _, e := range catalogue {
		if warnings := doubtsAbout(t, e.example, 0.1); warnings != nil {
			t.Errorf("the example of %s: %v", e.Name, warnings)
		}
		slipped := strings.NewReplacer(" GPa", " Pa", "W/(m.K)", "W/(mm.K)", "MS/m", "GS/m", "46 cP", "1e-6 Pa.s").Replace(e.example)
		if warnings := doubtsAbout(t, slipped, 0.1); len(warnings) != strings.Count(e.example, `"materials"`) {
			t.Errorf("%s with wrong units: %v", e.Name, warnings)
		}
	}
}

func TestSizesAreDoubted(t *testing.T) {
	for length, want := range map[float64]string{100: "100 m long", 1e-4: "0.1 mm long", 0.002: "", 12: ""} {
		warnings := doubtsAbout(t, staticStructural.example, length)
		if (warnings == nil) != (want == "") || !strings.Contains(fmt.Sprint(warnings), want) {
			t.Errorf("%g m: got %v, want %q", length, warnings, want)
		}
	}
}
