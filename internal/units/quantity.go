package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/proofload/proofload/internal/geom"
)

// Quantity is a number with its unit.
type Quantity struct {
	Value float64 `json:"value"`
	Units string  `json:"units"`
}

// Vector is three quantities: x, y and z.
type Vector [3]Quantity

// Vec returns the three values.
func (v Vector) Vec() geom.Vec { return geom.Vec{v[0].Value, v[1].Value, v[2].Value} }

var (
	leadingNumber = regexp.MustCompile(`^([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*(.*)$`)
	brokenNumber  = regexp.MustCompile(`^[,.'_]?\d{2}|^[,.]\d|^\d( |/\d)`)
)

// Split reads text such as "69 GPa". It does not check the unit.
func Split(text string) (Quantity, error) {
	parts := leadingNumber.FindStringSubmatch(strings.Join(strings.Fields(strings.ReplaceAll(text, "−", "-")), " "))
	if parts == nil {
		return Quantity{}, fmt.Errorf(`%.40q does not start with a number. Write a number and a unit, as in "69 GPa".`, text)
	}
	if brokenNumber.MatchString(parts[2]) {
		return Quantity{}, fmt.Errorf("The number in %.40q could be read in two ways. Use a decimal point, and no separator for thousands.", text)
	}
	value, err := strconv.ParseFloat(parts[1], 64)
	if err != nil {
		return Quantity{}, fmt.Errorf("The number in %.40q is too large. Check its exponent.", text)
	}
	if strings.HasPrefix(parts[2], "/") { // as in 23e-6/K
		parts[2] = "1" + parts[2]
	}
	return Quantity{value, parts[2]}, nil
}

// In converts q to the SI unit si.
func (q Quantity) In(si string) (Quantity, error) {
	u, err := Parse(q.Units, si)
	if err != nil {
		return Quantity{}, err
	}
	value := u.ToSI(q.Value)
	if !(math.Abs(value) <= 1e30) || value != 0 && math.Abs(value) < 1e-30 {
		return Quantity{}, fmt.Errorf("%g %s is outside the range from 1e-30 to 1e30 %s. Check its exponent.", q.Value, q.Units, si)
	}
	return Quantity{value, si}, nil
}

// Round keeps the given number of significant digits.
func Round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', digits-1, 64), 64) // it reads what it wrote
	return rounded + 0                                                              // no negative zero
}
