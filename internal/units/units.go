// Package units parses units of measure as products of prefixed symbols and
// converts between them.
package units

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// dimension holds the powers of metre, kilogram, second, kelvin, ampere and radian. The
// last keeps a speed in Hz from being taken for one in rad/s.
type dimension [6]int

// Unit converts a number x to SI as (x + offset) × factor.
type Unit struct {
	factor, offset float64
	dimension      dimension
}

// ToSI converts a value in u.
func (u Unit) ToSI(x float64) float64 {
	// Dividing by 1000 rounds once, where multiplying by 0.001 rounds twice.
	if whole := math.Round(1 / u.factor); whole > 1 && math.Abs(whole*u.factor-1) < 1e-15 {
		return (x + u.offset) / whole
	}
	return (x + u.offset) * u.factor
}

// FromSI converts a value to u.
func (u Unit) FromSI(x float64) float64 { return x/u.factor - u.offset }

// times returns u vⁿ. A temperature inside a product is a difference, which
// takes no offset.
func (u Unit) times(v Unit, n int) Unit {
	product := Unit{factor: u.factor * math.Pow(v.factor, float64(n))}
	for i := range product.dimension {
		product.dimension[i] = u.dimension[i] + n*v.dimension[i]
	}
	return product
}

// Must returns a unit that the program itself spells.
func Must(text string) Unit {
	u, err := parse(text)
	if err != nil {
		panic(err)
	}
	return u
}

// Parse reads a unit that must have the dimension of the SI unit si.
func Parse(text, si string) (Unit, error) {
	const longest = 64
	want := Must(si)
	name, example := describe(si)
	remedy := fmt.Sprintf("Give %s in a unit such as %s.", name, example)
	if len(text) > longest {
		return Unit{}, fmt.Errorf("The unit is longer than %d characters. %s", longest, remedy)
	}
	if strings.TrimSpace(text) == "" && want.dimension != (dimension{}) {
		return Unit{}, fmt.Errorf("The unit is missing. %s", remedy)
	}
	u, err := parse(text)
	if err == nil && u.dimension == want.dimension {
		return u, nil
	}
	// Only what does not read as written is tried without regard to case.
	folded := strings.ToLower(strings.Join(strings.Fields(clean(text)), ""))
	if choice, ok := ambiguous[folded]; ok && Must(choice[0]).dimension == want.dimension {
		return Unit{}, fmt.Errorf("The unit %q could be %s or %s, which differ by a factor of 10^9. Write the one you mean.", text, choice[0], choice[1])
	}
	if proper, ok := spellings[folded]; ok {
		if u, err = Must(proper), nil; u.dimension == want.dimension {
			return u, nil
		}
	}
	if err != nil {
		return Unit{}, fmt.Errorf("The unit %q cannot be read: %w. %s", text, err, remedy)
	}
	for _, k := range kinds {
		if Must(k.si).dimension == u.dimension {
			return Unit{}, fmt.Errorf("%q is a unit of %s, not of %s. %s", text, k.name, name, remedy)
		}
	}
	return Unit{}, fmt.Errorf("%q is not a unit of %s. %s", text, name, remedy)
}

var typography = strings.NewReplacer("·", ".", "⋅", ".", "*", ".", "−", "-", "μ", "u", "Ω", "ohm")

// clean rewrites superscripts and other typography in plain characters.
func clean(text string) string {
	text = strings.NewReplacer("**", "^", "º", "°", "Mpa", "MPa").Replace(text)
	return strings.TrimSpace(typography.Replace(norm.NFKC.String(text)))
}

func parse(text string) (Unit, error) {
	text = clean(text)
	if u, ok := symbol(text); ok {
		return u, nil
	}
	p := parser{rest: []rune(text)}
	u, err := p.product()
	if err == nil && len(p.rest) > 0 {
		err = fmt.Errorf("%q is out of place", string(p.rest[0]))
	}
	if err == nil && !(u.factor > 1e-100 && u.factor < 1e100) {
		err = fmt.Errorf("its size is out of range")
	}
	return u, err
}

type parser struct{ rest []rune }

func (p *parser) take(matches func(rune) bool) string {
	n := 0
	for n < len(p.rest) && matches(p.rest[n]) {
		n++
	}
	taken := string(p.rest[:n])
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) skip(r rune) bool {
	found := len(p.rest) > 0 && p.rest[0] == r
	if found {
		p.rest = p.rest[1:]
	}
	return found
}

// product reads factors up to a closing bracket. All that follows a slash
// divides, as engineers mean it in W/m.K and W/m/K alike.
func (p *parser) product() (Unit, error) {
	var u Unit
	for sign := 1; ; {
		factor, err := p.factor()
		if err != nil {
			return Unit{}, err
		}
		if u.factor == 0 {
			u = factor // alone, a temperature scale keeps its offset
		} else {
			u = u.times(factor, sign)
		}
		joint := p.take(func(r rune) bool { return strings.ContainsRune(" .-/", r) })
		if strings.Contains(joint, "/") {
			sign = -1
		}
		if len(p.rest) == 0 || p.rest[0] == ')' {
			if strings.TrimSpace(joint) != "" {
				return Unit{}, fmt.Errorf("nothing follows %q", joint)
			}
			return u, nil
		}
	}
}

// factor reads a symbol or a bracket, with its power.
func (p *parser) factor() (u Unit, err error) {
	p.take(unicode.IsSpace)
	switch {
	case p.skip('('):
		if u, err = p.product(); err == nil && !p.skip(')') {
			err = fmt.Errorf("a bracket is not closed")
		}
	case p.skip('1'):
		return Unit{factor: 1}, nil
	default:
		name := p.take(func(r rune) bool { return unicode.IsLetter(r) || r == '°' })
		var known bool
		if u, known = symbol(name); name == "" || !known {
			err = fmt.Errorf("%q is not a known symbol", name+p.take(func(rune) bool { return name == "" }))
		}
	}
	if err != nil {
		return Unit{}, err
	}
	raised, power := p.skip('^'), 1
	if len(p.rest) > 1 && unicode.IsDigit(p.rest[1]) && p.skip('-') {
		power = -1
	}
	switch digits := p.take(func(r rune) bool { return r >= '0' && r <= '9' }); {
	case len(digits) == 1:
		power *= int(digits[0] - '0')
	case digits != "" || raised:
		return Unit{}, fmt.Errorf("a power must be one digit")
	}
	if power == 1 {
		return u, nil
	}
	return Unit{factor: 1}.times(u, power), nil
}
