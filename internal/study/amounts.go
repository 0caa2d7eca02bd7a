package study

import (
	"encoding/json/v2"
	"errors"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/proofload/proofload/internal/geom"
	"github.com/proofload/proofload/internal/schema"
	"github.com/proofload/proofload/internal/units"
)

// PerArea is a quantity for each unit of area or, as its unit tells, for the whole area.
type PerArea struct {
	units.Quantity
	total bool
}

// totalUnits gives the unit of the whole, for each unit that has one.
var totalUnits = map[string]string{"N/m3": "N/m", "W/(m2.K)": "W/K", "S/m2": "S"}

// Read implements schema.Custom.
func (a *PerArea) Read(value any, limits schema.Limits) (err error) {
	if unit, has := totalUnits[limits.Unit]; has {
		if _, wrong := schema.ReadQuantity(value, unit); wrong == nil {
			a.total, limits.Unit = true, unit
		}
	}
	a.Quantity, err = limits.Quantity(value)
	return err
}

// Forms implements schema.Custom.
func (*PerArea) Forms() *jsonschema.Schema {
	return &jsonschema.Schema{Title: "quantity", AnyOf: schema.QuantitySchema().AnyOf}
}

// PerAxis is one quantity for all directions, or one each along x, y and z.
type PerAxis [3]PerArea

// Read implements schema.Custom.
func (a *PerAxis) Read(value any, limits schema.Limits) error {
	items, listed := value.([]any)
	if !listed {
		items = []any{value, value, value}
	}
	if len(items) != len(a) {
		return errors.New("The list does not have three items. Give one quantity, or one each along x, y and z.")
	}
	for i, item := range items {
		if err := a[i].Read(item, limits); err != nil {
			return err
		}
	}
	return nil
}

// Forms implements schema.Custom.
func (*PerAxis) Forms() *jsonschema.Schema {
	three := &jsonschema.Schema{Type: "array", Items: schema.QuantitySchema(), MinItems: new(3), MaxItems: new(3)}
	return &jsonschema.Schema{Title: "quantity, or 3 along x, y and z", AnyOf: append(schema.QuantitySchema().AnyOf, three)}
}

// MarshalJSON writes one quantity where the three agree.
func (a PerAxis) MarshalJSON() ([]byte, error) {
	if a[0] == a[1] && a[1] == a[2] {
		return json.Marshal(a[0])
	}
	return json.Marshal([3]PerArea(a))
}

func (a PerAxis) vec() geom.Vec { return geom.Vec{a[0].Value, a[1].Value, a[2].Value} }

func (a PerAxis) largest() float64 { return max(a[0].Value, a[1].Value, a[2].Value) }
