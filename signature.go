package gpuarray

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/dtype"
	"github.com/gpuarray/gpuarray/internal/errs"
)

// A field is where a struct of arguments has the one for a parameter.
type field struct {
	name    string
	offset  uintptr
	kind    fieldKind
	elem    dtype.Type
	written bool
}

type fieldKind uint8

const (
	noField fieldKind = iota // the parameter is OpenCL's pointer to group memory
	valueField
	viewField
	tileField
	arrayField
)

// A windowType says what a kernel may be given, even as a nil or zero value.
type windowType interface {
	asField() (fieldKind, dtype.Type)
}

func (View[T]) asField() (fieldKind, dtype.Type)   { return viewField, dtype.Of[T]() }
func (Tile[T]) asField() (fieldKind, dtype.Type)   { return tileField, dtype.Of[T]() }
func (*Array[T]) asField() (fieldKind, dtype.Type) { return arrayField, dtype.Of[T]() }

// match returns the field of args for each parameter.
func match(args reflect.Type, parameters []backend.Parameter, language backend.Language) ([]field, error) {
	if args.Kind() != reflect.Struct {
		return nil, errs.New(ErrSignature, "the arguments must be a struct with a field for each parameter, not %s", args)
	}
	fields := make([]field, len(parameters))
	declared := slices.Collect(args.Fields())
	for i, p := range parameters {
		if p.Kind == backend.SharedPointer {
			continue
		}
		if len(declared) == 0 {
			return nil, errs.New(ErrSignature, "%s has %d fields, and none for parameter %d of %d, which is %s",
				args, args.NumField(), i+1, len(parameters), describe(p))
		}
		f, ok := fieldOf(declared[0])
		if !ok || !f.fits(p, language) {
			return nil, errs.New(ErrSignature, "field %s is %s, but parameter %d is %s", f.name, f.describe(declared[0].Type), i+1, describe(p))
		}
		f.written = f.kind >= tileField && !p.Const
		fields[i], declared = f, declared[1:]
	}
	if len(declared) > 0 {
		return nil, errs.New(ErrSignature, "the kernel has %d parameters, and none for field %s", len(parameters), declared[0].Name)
	}
	return fields, nil
}

func fieldOf(declared reflect.StructField) (f field, ok bool) {
	f = field{name: declared.Name, offset: declared.Offset}
	t := declared.Type
	if f.elem, ok = dtype.OfType(t); ok {
		f.kind = valueField
		return f, true
	}
	// A user's type may get the method by embedding, and a *Tile has it too. Only Array has it on a pointer alone.
	named := t
	if t.Kind() == reflect.Pointer && !t.Elem().Implements(reflect.TypeFor[windowType]()) {
		named = t.Elem()
	}
	w, ok := reflect.TypeAssert[windowType](reflect.Zero(t))
	if !ok || named.PkgPath() != reflect.TypeFor[Shape]().PkgPath() {
		return f, false
	}
	f.kind, f.elem = w.asField()
	return f, true
}

func (f field) fits(p backend.Parameter, language backend.Language) bool {
	sameType := p.Type == f.elem.String() || f.elem.IsHalf() && p.Type == "uint16" ||
		language == backend.OpenCL && f.elem == dtype.Bool && p.Type == "uint8"
	switch {
	case p.Kind == backend.Opaque && f.kind == valueField:
		return p.Size == f.elem.Size()
	case p.Kind == backend.Opaque:
		return p.Size == 8
	case f.kind == valueField:
		return p.Kind == backend.ByValue && sameType
	}
	return p.Kind == backend.Pointer && (sameType || p.Type == "void") && (p.Const || f.kind != viewField)
}

func (f field) describe(t reflect.Type) string {
	return map[fieldKind]string{
		noField: t.String() + ", which a kernel cannot take", valueField: "a " + f.elem.String(),
		viewField: "a read-only View of " + f.elem.String(), tileField: "a Tile of " + f.elem.String(),
		arrayField: "an Array of " + f.elem.String(),
	}[f.kind]
}

func describe(p backend.Parameter) string {
	t := cmp.Or(p.Type, "value of a type that Go has no match for")
	switch {
	case p.Kind == backend.Opaque:
		return fmt.Sprintf("%d bytes long", p.Size)
	case p.Kind == backend.ByValue:
		return "a " + t
	case p.Const:
		return "a pointer to const " + t
	}
	return "a pointer to writable " + t
}
