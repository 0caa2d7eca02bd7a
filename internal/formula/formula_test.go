package formula

import (
	"math"
	"strings"
	"testing"

	"github.com/proofload/proofload/internal/near"
)

func TestValues(t *testing.T) {
	for text, want := range map[string]float64{
		"1/2": 0.5, "-y^2": -4, "2^3^2": 512, "y**-1": 0.5, "1 - y - z": -4, "100*sin(pi*t/8)": 100, "-1 % z": 2, "1e-3*.5": 5e-4,
		"max(x, min(y, z)) + abs(-t)": 6, "step(t-4) + step(t-5) + sign(-z)": 0, "log(e) + hypot(z, t)": 6, "floor(2.5) + round(2.5)": 5,
	} {
		f, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		near.Absolute(t, text, f.At(Values{1, 2, 3, 4}), want, 1e-13)
	}
	if f, _ := Parse("step(sqrt(-1))"); !math.IsNaN(f.At(Values{})) {
		t.Error("step hides a value that is not a number")
	}
}

func TestOnlyArithmetic(t *testing.T) {
	for _, text := range []string{"", "2x", "T", "sine(x)", "sin(x, y)", `"a"`, "x > 1 ? 1 : 0", "len(1..9)", "map(1..9, # * 2)", "x.y", "let a = 1; a", "$env", strings.Repeat("(", 5000)} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("100*sin(pi*t/40) + max(x, -y^2)")
	f.Fuzz(func(t *testing.T, text string) {
		if formula, err := Parse(text); err == nil && !formula.Uses[3] {
			if a, b := formula.At(Values{1, 2, 3, 4}), formula.At(Values{1, 2, 3, 5}); a != b && !math.IsNaN(a) {
				t.Errorf("%q depends on t without saying so", text)
			}
		}
	})
}

func TestBoundsHoldEveryValue(t *testing.T) {
	texts := []string{"x^2", "x^3", "x^-2", "x^-1", "abs(x)^y", "x/y", "x%y", "x%0.7", "-x*y+x", "hypot(x,y)", "atan2(x,y)", "min(x,y)", "max(x,y)"}
	for name := range unary {
		texts = append(texts, name+"(x)")
	}
	for _, text := range texts {
		f, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 4000 {
			wave := func(k float64) float64 { return math.Sin(k * float64(i)) }
			x, y, width := 4*wave(1.1), 3*wave(2.3), math.Abs(5*wave(0.37)*wave(0.71))
			bounds := f.Over(Ranges{{x, x + width}, {y, y + width}})
			if v := f.At(Values{x + width*math.Abs(wave(5.3)), y + width*math.Abs(wave(7.7))}); v < bounds[0]-1e-12 || v > bounds[1]+1e-12 {
				t.Fatalf("%s is %g, outside %v", text, v, bounds)
			}
		}
	}
}
