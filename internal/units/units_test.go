package units

import (
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
)

func read(text, si string) (float64, error) {
	q, err := Split(text)
	if err == nil {
		q, err = q.In(si)
	}
	return q.Value, err
}

// The factors that are not metric are those of NIST Special Publication 811.
func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		si    string
		one   float64
		names string
	}{
		{"m", 1, "m|M|meter|Metres"}, {"m", 1e-3, "mm|MM|millimeter|millimetres"}, {"m", 1e-2, "cm|centimetre"},
		{"m", 1e-6, "um|µm|μm|micrometers|micron"}, {"m", 0.0254, `in|inch|inches|"`}, {"m", 0.3048, "ft|foot|feet|'"}, {"m", 2.54e-5, "mil|mils|thou"},
		{"Pa", 1, "Pa|pa|pascals|N/m2|n/m^2|N/m²|N m^-2|N·m⁻²"}, {"Pa", 1e3, "kPa|KPA"}, {"Pa", 1e6, "MPa|Mpa|N/mm2|n/mm^2|N/mm**2"}, {"Pa", 1e-3, "mPa"},
		{"Pa", 1e9, "GPa|gpa"}, {"Pa", 6894.757293, "psi|PSI|lbf/in2|lbf/in^2"}, {"Pa", 6894757.293, "ksi|kip/in2"}, {"Pa", 1e5, "bar"},
		{"K", 1, "K|k|kelvin"}, {"K", 274.15, "degC|degc|°C|℃|Celsius|deg C|(degC)|degC^1"}, {"K", 255.9277778, "degF|°F|fahrenheit"}, {"K", 5.0 / 9, "rankine|°R|deg R"},
		{"kg/m3", 1000, "g/cm3|G/CM^3|kg/L|t/m3"}, {"kg/m3", 27679.9047, "lb/in3"},
		{"W/(m.K)", 1, "W/(m.K)|W/m/K|W/(m K)|W/m.K|W/mK|w/mk|W/(m·K)|W/(m*K)|W/m-K|W/(m.degC)|W m-1 K-1"},
		{"W/(m.K)", 1.7307347, "Btu/(h.ft.F)|btu/hr-ft-f|BTU/(hr.ft.°F)|btu/(h·ft·°f)"},
		{"W/(m2.K)", 1, "W/m2K|W/m2/K|W/(m^2 K)|W/m²·°C"},
		{"J/(kg.K)", 1, "J/kgK|j/kg.k"}, {"J/(kg.K)", 4186.8, "btu/(lb.f)|btu/lb-f"},
		{"Pa.s", 1e-3, "cP|cp|centipoise|mPa.s|mPa s"}, {"Pa.s", 1, "pa.s|N.s/m2|Pa s"},
		{"S/m", 1000, "S/mm|s/mm|siemens/mm"}, {"S/m", 1e6, "MS/m"}, {"S/m", 1e-3, "mS/m"},
		{"W/m2", 3.1545907, "Btu/(h.ft2)"}, {"W/m3", 1e9, "W/mm3|w/mm^3"},
		{"V", 1e-3, "mV|millivolts"}, {"V", 1e6, "MV"}, {"ohm", 1e-3, "mΩ|mohm"},
		{"s", 60, "min|minutes"}, {"s", 3600, "h|hr|hours"}, {"s", 1e-3, "ms|millisecond"},
		{"N", 4.448222, "lbf|pound-force|pound force"}, {"N", 4448.222, "kip|kips|klbf"},
		{"N.m", 1, "N.m|N m|Nm|N-m|N*m"}, {"N.m", 1e-3, "N.mm|Nmm"}, {"N.m", 0.1129848, "lbf.in"}, {"1/K", 1e-6, "ppm/K|um/(m.K)|µm/m/°C"}, {"1/K", 1.8, "1/degF|/°F"}, {"m3/s", 1e-3 / 60, "L/min"}, {"1", 1, "|dimensionless|-"},
	} {
		for name := range strings.SplitSeq(c.names, "|") {
			got, err := read("1 "+name, c.si)
			if err != nil {
				t.Errorf("%q: %v", name, err)
			}
			near.Relative(t, name, got, c.one, 1e-6)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, si, cause string }{
		{"69", "Pa", "unit is missing"}, {"69 mm", "Pa", "unit of length"}, {"69 mpa", "Pa", "MPa or mPa"}, {"5 mv", "V", "mV or MV"},
		{"20 C", "K", "degC"}, {"1,5 mm", "m", "two ways"}, {"1 000 N", "N", "two ways"}, {"1.000.000 N", "N", "two ways"},
		{"GPa", "Pa", "number"}, {"1e999 m", "m", "too large"}, {"5 lb", "N", "unit of mass"}, {"1 W/(m.K", "W/(m.K)", "bracket"},
		{"1 m/", "m", "nothing follows"}, {"2 1 m", "m", "two ways"}, {"3 1/2 in", "m", "two ways"},
	} {
		if got, err := read(c.text, c.si); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%q gave %v, %v; want a message with %q", c.text, got, err, c.cause)
		}
	}
}

func FuzzQuantity(f *testing.F) {
	for _, seed := range []string{"69 GPa", "1 W/(m2.K)", "-3e2 °F", "1 ((m)^-2)/s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if value, err := read(text, "Pa"); err == nil && value-value != 0 {
			t.Errorf("%q gave %v", text, value)
		}
	})
}
