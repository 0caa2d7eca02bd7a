package study

import (
	"encoding/json/v2"
	"errors"
	"math"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/fault"
	"github.com/proofload/proofload/internal/formula"
	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/physics"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// Varying is a quantity, or an expression in place and time.
type Varying struct {
	written written
	formula formula.Formula
	unit    units.Unit
	limits  schema.Limits
}

type written struct {
	Value      *float64 `json:"value,omitzero"`
	Expression string   `json:"expression,omitzero"`
	Units      string   `json:"units"`
}

// Read implements schema.Custom.
func (v *Varying) Read(value any, limits schema.Limits) (err error) {
	members, _ := value.(map[string]any)
	if _, varies := members["expression"]; !varies {
		q, err := limits.Quantity(value)
		v.written = written{Value: &q.Value, Units: q.Units}
		return err
	}
	v.limits = limits
	v.written.Expression, _ = members["expression"].(string)
	v.written.Units, _ = members["units"].(string)
	if v.unit, err = units.Parse(v.written.Units, limits.Unit); err != nil {
		return err
	}
	if _, other := members["value"]; other || len(members) > 2 || v.written.Expression == "" {
		return errors.New(`The expression is malformed. Write it as {"expression": "100*sin(pi*t/40)", "units": "degC"}.`)
	}
	v.formula, err = formula.Parse(v.written.Expression)
	return err
}

// Forms implements schema.Custom.
func (*Varying) Forms() *jsonschema.Schema {
	return &jsonschema.Schema{Title: "quantity or expression", AnyOf: append(schema.QuantitySchema().AnyOf, &jsonschema.Schema{Type: "object", Required: []string{"expression", "units"}})}
}

// MarshalJSON writes a quantity in SI, and an expression as it was given.
func (v Varying) MarshalJSON() ([]byte, error) { return json.Marshal(v.written) }

// String tells values apart.
func (v Varying) String() string {
	text, _ := v.MarshalJSON() // it holds a finite number and strings
	return string(text)
}

func (v Varying) inSpace() bool { return v.formula.Uses[0] || v.formula.Uses[1] || v.formula.Uses[2] }

// value binds the Varying under a key. If an expression later gives a value out of
// range, the binder keeps that as the study's fault.
func (s site) value(key string, v Varying) physics.Value {
	if v.written.Value != nil {
		return physics.Constant(*v.written.Value)
	}
	timed := v.formula.Uses[3]
	if timed && s.stepping == nil {
		s.fail(invalid("The expression uses t, but this study has no time. Remove t.").At("%s/%s", s.path, key))
	}
	if timed && s.stepping != nil {
		s.unresolved = max(s.unresolved, s.missedShare(v))
	}
	var probe *physics.Probe
	if v.inSpace() {
		probe = &physics.Probe{
			At: func(x geom.Vec, t float64) float64 { return v.formula.At(formula.Values{x[0], x[1], x[2], t}) },
			Over: func(b geom.Box, t float64) (lo, hi float64) {
				bounds := v.formula.Over(formula.Ranges{{b.Min[0], b.Max[0]}, {b.Min[1], b.Max[1]}, {b.Min[2], b.Max[2]}, {t, t}})
				return bounds[0], bounds[1]
			},
		}
	}
	return physics.Value{Timed: timed, Probe: probe, At: func(x geom.Vec, t float64) float64 {
		value := v.unit.ToSI(v.formula.At(formula.Values{x[0], x[1], x[2], t}))
		if err := v.limits.Check(value); err != nil || !(math.Abs(value) < 1e30) {
			if s.wrongValue.Load() == nil {
				reason := "Keep it finite there."
				if value-value == 0 && err != nil {
					reason = err.Error()
				}
				s.wrongValue.CompareAndSwap(nil, fault.New(fault.InvalidPhysics, "The expression %q gives %g %s at %s and t = %g s. %s",
					v.written.Expression, value, v.limits.Unit, x.Place(), t, reason).At("%s/%s", s.path, key))
			}
			return math.NaN()
		}
		return value
	}}
}

// missedShare returns the share of an expression that falls between the steps' ends. One
// that varies in space is tried at the centres of a few faces and solids.
func (s site) missedShare(v Varying) float64 {
	const most = 12
	places := []geom.Vec{{}}
	if entities := slices.Concat(s.model.Of(3), s.model.Of(2)); v.inSpace() {
		places = nil
		for i := 0; i < len(entities); i += 1 + len(entities)/most {
			places = append(places, entities[i].Centroid)
		}
	}
	var missed, whole float64
	for _, x := range places {
		part, of := s.stepping.misses(func(t float64) float64 { return v.formula.At(formula.Values{x[0], x[1], x[2], t}) })
		missed, whole = missed+part, whole+of
	}
	return physics.Imbalance(missed, whole, 0)
}

// whole binds a total, which cannot vary over its selection.
func (s site) whole(key string, v Varying) physics.Value {
	if v.inSpace() {
		s.fail(invalid("A total cannot depend on x, y or z. Remove them, or give a load for each unit of area or volume.").At("%s/%s", s.path, key))
	}
	return s.value(key, v)
}

func (s site) vector(key string, v [3]Varying) physics.Vector {
	return physics.Vector{s.value(key+"/0", v[0]), s.value(key+"/1", v[1]), s.value(key+"/2", v[2])}
}
