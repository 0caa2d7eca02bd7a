// Package gmsh binds the few functions of Gmsh's C API that Proofload needs,
// for versions 4.8 to 4.15. Gmsh keeps global state and can crash or hang, so
// only the geometry child process loads it.
package gmsh

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Gmsh is the loaded library. Its methods panic with an Error, which Try
// returns: a recipe makes dozens of calls, and any failure ends it.
type Gmsh struct {
	Version   string
	handle    uintptr
	minor     int
	functions map[string]reflect.Value
	free      func(unsafe.Pointer)
	size      func(Entity, vec) float64
	callback  uintptr // to size
}

// Error is a failure inside Gmsh, in its words.
type Error string

func (e Error) Error() string { return string(e) }

// Try runs calls to Gmsh and returns the first one's failure.
func Try(calls func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case Error:
			err = cause
		default:
			panic(cause)
		}
	}()
	calls()
	return nil
}

// Load opens and initialises the library at path.
func Load(path string) (*Gmsh, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	if _, err := purego.Dlsym(handle, "gmshFree"); err != nil {
		return nil, fmt.Errorf("%s is not a Gmsh library", path)
	}
	g := &Gmsh{handle: handle, functions: map[string]reflect.Value{}}
	purego.RegisterLibFunc(&g.free, handle, "gmshFree")
	return g, Try(func() {
		// The version is not known yet. Gmsh 4.8 takes the fourth argument for the
		// place of the error code, where it allows a null pointer.
		g.call("Initialize", 0, uint(0), false, uint(0))
		g.Version = g.option("General.Version")
		var major int
		if _, err := fmt.Sscanf(g.Version, "%d.%d", &major, &g.minor); err != nil || major != 4 || g.minor < 8 || g.minor > 15 {
			panic(Error(fmt.Sprintf("%s is Gmsh %s, and 4.8 to 4.15 is needed", path, g.Version)))
		}
		if !strings.Contains(g.option("General.BuildInfo"), "OpenCASCADE") {
			panic(Error(path + " was built without OpenCASCADE"))
		}
	})
}

// array receives memory that Gmsh allocates.
type array[T any] struct {
	data *T
	n    uint
}

func (a *array[T]) places() []any { return []any{&a.data, &a.n} }

// take copies the array and frees Gmsh's memory.
func (a *array[T]) take(g *Gmsh) []T {
	defer g.free(unsafe.Pointer(a.data))
	return slices.Clone(unsafe.Slice(a.data, a.n))
}

// since holds arguments that a function gained in a minor version.
type since struct {
	minor int
	args  []any
}

// flatten rewrites arguments as C takes them: a slice is a pointer and a length.
func (g *Gmsh) flatten(args []any) (flat []any) {
	for _, arg := range args {
		switch a := arg.(type) {
		case int:
			flat = append(flat, int32(a))
		case bool:
			flat = append(flat, map[bool]int32{true: 1}[a])
		case []int32:
			flat = append(flat, unsafe.SliceData(a), uint(len(a)))
		case []float64:
			flat = append(flat, unsafe.SliceData(a), uint(len(a)))
		case []Entity:
			flat = append(flat, unsafe.SliceData(a), uint(2*len(a)))
		case vec:
			flat = append(flat, a[0], a[1], a[2])
		case interface{ places() []any }:
			flat = append(flat, a.places()...)
		case since:
			if g.minor >= a.minor {
				flat = append(flat, g.flatten(a.args)...)
			}
		default:
			flat = append(flat, arg)
		}
	}
	return flat
}

// call runs gmsh<name> and returns its result, which means something only for
// functions that return a tag. The C signature follows from the arguments.
func (g *Gmsh) call(name string, args ...any) int32 {
	var failed int32
	var values []reflect.Value
	var types []reflect.Type
	for _, arg := range append(g.flatten(args), &failed) {
		values, types = append(values, reflect.ValueOf(arg)), append(types, reflect.TypeOf(arg))
	}
	function, ok := g.functions[name]
	if !ok {
		place := reflect.New(reflect.FuncOf(types, []reflect.Type{reflect.TypeFor[int32]()}, false))
		purego.RegisterLibFunc(place.Interface(), g.handle, "gmsh"+name)
		function, g.functions[name] = place.Elem(), place.Elem()
	}
	result := int32(function.Call(values)[0].Int())
	if failed != 0 {
		panic(Error(g.text("LoggerGetLastError")))
	}
	return result
}

// text calls a function whose last argument receives a string.
func (g *Gmsh) text(name string, args ...any) string {
	var start *byte
	g.call(name, append(args, &start)...)
	defer g.free(unsafe.Pointer(start))
	n := 0
	for start != nil && *(*byte)(unsafe.Add(unsafe.Pointer(start), n)) != 0 {
		n++
	}
	return strings.ToValidUTF8(string(unsafe.Slice(start, n)), "?")
}

func (g *Gmsh) option(name string) string { return g.text("OptionGetString", name) }
