package errs

import "reflect"

// IsNil reports whether an interface is nil or holds a nil pointer, such as the result of a call that failed.
// Other packages' methods panic on those.
func IsNil[I any](i I) bool {
	v := reflect.ValueOf(i)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}
