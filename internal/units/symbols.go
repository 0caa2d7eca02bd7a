package units

import (
	"math"
	"strings"
)

var (
	length      = dimension{1}
	mass        = dimension{0, 1}
	duration    = dimension{0, 0, 1}
	temperature = dimension{0, 0, 0, 1}
	force       = dimension{1, 1, -2}
	pressure    = dimension{-1, 1, -2}
	energy      = dimension{2, 1, -2}
	angle       = dimension{5: 1}
	viscosity   = dimension{-1, 1, -1}
)

const (
	inch       = 0.0254
	pound      = 0.45359237
	poundForce = pound * 9.80665
)

var prefixes = map[byte]float64{'p': 1e-12, 'n': 1e-9, 'u': 1e-6, 'm': 1e-3, 'c': 1e-2, 'd': 1e-1, 'h': 1e2, 'k': 1e3, 'M': 1e6, 'G': 1e9, 'T': 1e12}

// metric symbols take a prefix.
var metric = map[string]Unit{
	"m":   {1, 0, length},
	"g":   {1e-3, 0, mass},
	"s":   {1, 0, duration},
	"K":   {1, 0, temperature},
	"A":   {1, 0, dimension{0, 0, 0, 0, 1}},
	"N":   {1, 0, force},
	"Pa":  {1, 0, pressure},
	"bar": {1e5, 0, pressure},
	"J":   {1, 0, energy},
	"W":   {1, 0, dimension{2, 1, -3}},
	"V":   {1, 0, dimension{2, 1, -3, 0, -1}},
	"ohm": {1, 0, dimension{2, 1, -3, 0, -2}},
	"Ohm": {1, 0, dimension{2, 1, -3, 0, -2}},
	"S":   {1, 0, dimension{-2, -1, 3, 0, 2}},
	"Hz":  {1, 0, dimension{0, 0, -1}},
	"L":   {1e-3, 0, dimension{3}},
	"l":   {1e-3, 0, dimension{3}},
}

var plain = map[string]Unit{
	"":     {1, 0, dimension{}},
	"in":   {inch, 0, length},
	"ft":   {12 * inch, 0, length},
	"mil":  {inch / 1000, 0, length},
	"lb":   {pound, 0, mass},
	"t":    {1000, 0, mass},
	"min":  {60, 0, duration},
	"h":    {3600, 0, duration},
	"hr":   {3600, 0, duration},
	"degC": {1, 273.15, temperature},
	"°C":   {1, 273.15, temperature},
	"degF": {5.0 / 9, 459.67, temperature},
	"°F":   {5.0 / 9, 459.67, temperature},
	"degR": {5.0 / 9, 0, temperature},
	"°R":   {5.0 / 9, 0, temperature},
	"lbf":  {poundForce, 0, force},
	"kgf":  {9.80665, 0, force},
	"kip":  {1000 * poundForce, 0, force},
	"psi":  {poundForce / (inch * inch), 0, pressure},
	"ksi":  {1000 * poundForce / (inch * inch), 0, pressure},
	"atm":  {101325, 0, pressure},
	"Btu":  {1055.05585262, 0, energy},
	"BTU":  {1055.05585262, 0, energy},
	"ppm":  {1e-6, 0, dimension{}},
	"cP":   {1e-3, 0, viscosity},
	"rad":  {1, 0, angle},
	"deg":  {math.Pi / 180, 0, angle},
	"rev":  {2 * math.Pi, 0, angle},
	"rpm":  {math.Pi / 30, 0, dimension{2: -1, 5: 1}},
}

func symbol(name string) (Unit, bool) {
	if u, ok := plain[name]; ok {
		return u, true
	}
	if u, ok := metric[name]; ok {
		return u, true
	}
	u, ok := metric[name[1:]]
	prefix, prefixed := prefixes[name[0]]
	u.factor *= prefix
	return u, ok && prefixed
}

// ambiguous lists spellings in which case alone tells milli from mega.
var ambiguous = map[string][2]string{"mpa": {"MPa", "mPa"}, "mv": {"mV", "MV"}, "mw": {"mW", "MW"}, "mpa.s": {"mPa.s", "MPa.s"}}

// spellings maps names, in lower case and without spaces, to their symbols.
var spellings = func() map[string]string {
	all := map[string]string{}
	for proper, others := range map[string]string{
		"m": "meter meters metre metres", "mm": "millimeter millimeters millimetre millimetres",
		"cm": "centimeter centimeters centimetre centimetres", "um": "micrometer micrometers micron microns",
		"in": `inch inches "`, "ft": "foot feet '", "mil": "mils thou",
		"Pa": "pascal pascals n/m2 n/m^2", "kPa": "", "N/mm2": "n/mm^2", "GPa": "",
		"psi": "lbf/in2 lbf/in^2", "ksi": "kip/in2 kip/in^2",
		"K": "kelvin kelvins", "degC": "°c celsius", "degF": "°f fahrenheit", "degR": "°r rankine",
		"kg/m3": "kg/m^3", "g/cm3": "g/cm^3", "lb/in3": "lb/in^3",
		"W/(m.K)": "w/m.k w/mk w/(mk)", "Btu/(h.ft.degF)": "btu/(h.ft.f) btu/hr-ft-f btu/(h.ft.°f) btu/(hr.ft.°f)",
		"W/(m2.K)": "w/m2.k w/m2k", "Btu/(h.ft2.degF)": "btu/(h.ft2.f) btu/hr-ft2-f",
		"J/(kg.K)": "j/kg.k j/kgk", "kJ/(kg.K)": "kj/kg.k", "Btu/(lb.degF)": "btu/(lb.f) btu/lb-f btu/(lb.°f)",
		"Pa.s": "n.s/m2", "cP": "centipoise", "S/m": "siemens/m", "S/cm": "siemens/cm", "S/mm": "siemens/mm",
		"W/m2": "w/m^2", "W/mm2": "w/mm^2", "Btu/(h.ft2)": "", "W/m3": "w/m^3", "W/mm3": "w/mm^3",
		"m/s": "", "mm/s": "", "in/s": "", "ft/s": "", "V": "volt volts",
		"s": "sec second seconds", "ms": "millisecond milliseconds", "min": "minute minutes", "h": "hr hour hours",
		"N": "newton newtons", "kN": "kilonewton kilonewtons", "lbf": "pound-force poundforce", "kip": "kips klbf",
		"N.m": "nm", "N.mm": "nmm", "kN.m": "knm", "W": "watt watts", "kW": "", "A": "amp amps ampere amperes", "ohm": "ohms",
		"kg": "", "rpm": "", "1": "dimensionless -",
	} {
		for _, name := range append(strings.Fields(others), strings.ToLower(proper)) {
			all[name] = proper
		}
	}
	all["millivolt"], all["millivolts"] = "mV", "mV"
	return all
}()

// kinds names the dimensions that inputs have.
var kinds = []struct{ si, name, example string }{
	{"m", "length", "mm, m or in"},
	{"kg", "mass", "kg, g or lb"},
	{"s", "time", "s, ms or min"},
	{"K", "temperature", "K, degC or degF"},
	{"N", "force", "N, kN or lbf"},
	{"N.m", "moment", "N.m, N.mm or lbf.in"},
	{"Pa", "pressure or stress", "Pa, MPa, GPa or psi"},
	{"W", "power", "W or kW"},
	{"V", "potential", "V or mV"},
	{"A", "current", "A or mA"},
	{"ohm", "resistance", "ohm or mohm"},
	{"m/s2", "acceleration", "m/s2"},
	{"kg/m3", "density", "kg/m3 or g/cm3"},
	{"W/(m.K)", "thermal conductivity", "W/(m.K)"},
	{"W/(m2.K)", "heat transfer coefficient", "W/(m2.K)"},
	{"W/m2", "heat flux", "W/m2 or W/mm2"},
	{"W/m3", "power density", "W/m3 or W/mm3"},
	{"S/m", "electrical conductivity", "S/m or MS/m"},
	{"A/m2", "current density", "A/m2 or A/mm2"},
	{"J/(kg.K)", "specific heat", "J/(kg.K)"},
	{"1/K", "thermal expansion", "1/K or um/(m.K)"},
	{"Pa.s", "dynamic viscosity", "Pa.s or cP"},
	{"m/s", "speed", "m/s or mm/s"},
	{"m3/s", "flow rate", "m3/s or L/min"},
	{"Hz", "frequency", "Hz or kHz"},
	{"rad/s", "angular speed", "rpm, rad/s or rev/s"},
	{"N/m3", "stiffness", "N/mm3, or N/mm for the whole face"},
	{"S/m2", "contact conductance", "S/m2, or S for the whole interface"},
	{"1", "a pure number", `"1"`},
}

func describe(si string) (name, example string) {
	for _, k := range kinds {
		if k.si == si {
			return k.name, k.example
		}
	}
	return "this quantity", si
}
