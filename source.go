package gpuarray

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/internal/errs"
)

const (
	maxSourceBytes = 16 << 20
	maxImageBytes  = 1 << 30
)

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// A line runs on past a break, a last backslash or the trigraph for one, or a comment that is left open.
	runsOn = regexp.MustCompile(`[\r\n]|(\\|\?\?/)[\s\v]*$|/\*([^*]|\*+[^*/])*\**$`)
)

// A Source is kernels in C. A device takes the form that is its own, so give each that the program should run on.
//
// Kernels are trusted code: nothing keeps one inside its arrays, and it can reach whatever host memory the
// device shares.
type Source struct {
	CUDA   string // CUDA C++, as NVRTC takes it: it has no headers to include
	OpenCL string // OpenCL C 1.2

	// Image is PTX or a CUBIN, which a CUDA device loads in place of compiling. It does not say what types
	// its kernels take, so only their number and sizes are checked.
	Image []byte

	// Defines are macros for both texts, each on one line.
	Defines map[string]string
}

// form returns what a device of that language is given.
func (src Source) form(language backend.Language) (text string, image []byte, err error) {
	field, file, text := "CUDA", "kernel.cu", src.CUDA
	switch {
	case language == backend.Go:
		return "", nil, nil // the engine says why not
	case language == backend.OpenCL:
		field, file, text = "OpenCL", "kernel.cl", src.OpenCL
	case len(src.Image) > maxImageBytes:
		return "", nil, errs.New(ErrUnsupported, "the image's %d bytes are above the limit of %d", len(src.Image), maxImageBytes)
	case len(src.Image) > 0:
		return "", src.Image, nil
	}
	if text == "" {
		return "", nil, errs.New(ErrUnsupported, "the device takes %s, and the Source has none", field)
	}
	const line = "#define %s %s\n"
	bytes := len(text)
	for name, value := range src.Defines {
		bytes += len(line) - len("%s%s") + len(name) + len(value)
	}
	if bytes > maxSourceBytes {
		return "", nil, errs.New(ErrUnsupported, "the source's %d bytes are above the limit of %d", bytes, maxSourceBytes)
	}
	var defines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(src.Defines)) {
		value := src.Defines[name]
		if !identifier.MatchString(name) || runsOn.MatchString(value) {
			return "", nil, errs.New(ErrUnsupported, "the define %q = %q is not a name and one line", name, value)
		}
		fmt.Fprintf(&defines, line, name, value)
	}
	text = fmt.Sprintf("%s#line 1 %q\n%s", &defines, file, strings.TrimPrefix(text, "\uFEFF"))
	if strings.ContainsRune(text, 0) {
		return "", nil, errs.New(ErrUnsupported, "the source holds a NUL byte: it must be UTF-8 text")
	}
	return text, nil, nil
}
