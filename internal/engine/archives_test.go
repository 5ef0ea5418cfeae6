package engine

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuarray/gpuarray/backend"
	"github.com/gpuarray/gpuarray/backend/cpu"
	"github.com/gpuarray/gpuarray/internal/diskcache"
	"github.com/gpuarray/gpuarray/internal/graph"
)

// An archiver's binaries are their sources.
type archiver struct {
	countingCompiler
	about    backend.Archiving
	refusal  error // of Restore
	hollow   bool  // what is restored has no kernel
	archived atomic.Int64
}

type archivedModule struct {
	countedModule
	by     *archiver
	source string
	hollow bool
}

func newArchiver(identity string) *archiver {
	return &archiver{countingCompiler: countingCompiler{Device: cpu.Open()}, about: backend.Archiving{Identity: identity}}
}

func (a *archiver) Archiving() backend.Archiving { return a.about }

func (a *archiver) Compile(source string) (backend.Module, error) {
	a.open++
	return archivedModule{countedModule{&a.countingCompiler}, a, source, false}, nil
}

func (a *archiver) Restore(archive []byte) (backend.Module, error) {
	if a.refusal != nil {
		return nil, a.refusal
	}
	a.open++
	return archivedModule{countedModule{&a.countingCompiler}, a, string(archive), a.hollow}, nil
}

func (*archiver) RestoreLibrary(string, []byte) (backend.Library, error) {
	return nil, errors.ErrUnsupported
}

func (m archivedModule) Kernel(name string) (backend.Kernel, error) {
	if m.hollow || !strings.Contains(m.source, name) {
		return nil, errors.New("no such kernel")
	}
	return m.countedModule.Kernel(name)
}

func (m archivedModule) Archive() ([]byte, error) {
	m.by.archived.Add(1)
	return []byte(m.source), nil
}

func TestOnlyASoundEntryReplacesACompile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cache")
	run := func(what string, a *archiver, folder string, hits int64, logged string) {
		t.Helper()
		var log strings.Builder
		d, x := start(t, a, Config{DiskCache: folder, Logger: slog.New(slog.NewTextHandler(&log, nil))}, 4)
		assign(t, x, graph.Number(x.Type, 1))
		done(t, d.Close())
		if s := d.Stats(); s.DiskCacheHits != hits || s.Compiles != 1-hits || a.open != 0 {
			t.Errorf("%s: got %+v with %d modules open, want %d hits", what, s, a.open, hits)
		}
		if !strings.Contains(log.String(), logged) || logged == "" && log.Len() > 0 {
			t.Errorf("%s: the log has %q, want %q", what, &log, logged)
		}
	}
	run("cold", newArchiver("a"), folder, 0, "")
	run("warm", newArchiver("a"), folder, 1, "")
	run("turned off", newArchiver("a"), diskcache.Off, 0, "")

	entry := got(filepath.Glob(filepath.Join(folder, "*")))(t)[0]
	done(t, os.Truncate(entry, 100))
	run("cut off", newArchiver("a"), folder, 0, "damaged")
	run("mended", newArchiver("a"), folder, 1, "")

	refusing, hollow := newArchiver("a"), newArchiver("a")
	refusing.refusal, hollow.hollow = errors.New("bad binary"), true
	run("refused", refusing, folder, 0, "bad binary")
	run("without its kernel", hollow, folder, 0, "no such kernel")
	run("another compiler", newArchiver("b"), folder, 0, "")
	run("below a file", newArchiver("a"), filepath.Join(entry, "cache"), 0, "writing the disk cache")
}

func TestASlowArchiveWaitsForALull(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "cache")
	synctest.Test(t, func(t *testing.T) {
		a := newArchiver("")
		a.about.Slow = true
		d := got(Open(a, Config{DiskCache: folder}))(t)
		compileAndWait := func(source string, wait time.Duration, archived int64) {
			t.Helper()
			m, _, err := d.archives.module(source)
			done(t, err)
			d.modules.unused = append(d.modules.unused, m)
			time.Sleep(wait)
			if synctest.Wait(); a.archived.Load() != archived {
				t.Errorf("after %q, %d are archived, want %d", source, a.archived.Load(), archived)
			}
		}
		compileAndWait("run 1", lull*3/4, 0)
		compileAndWait("run 2", lull*3/4, 0)
		compileAndWait("run 3", lull, 3)
		compileAndWait("run 4", 0, 3)
		done(t, d.Close())
	})
	if entries := got(os.ReadDir(folder))(t); len(entries) != 4 {
		t.Errorf("after Close there are %d entries, want 4", len(entries))
	}
}

func TestSourcesThatReadFilesOrTheClockAreFound(t *testing.T) {
	for source, want := range map[string]bool{
		`#include "a.h"`: true, "  #  include <a.h>": true, "#/* a\nb */include A": true, "#inc\\\r\nlude A": true,
		"%:include A": true, "??=inc??/\nlude A": true, "#import A": true, "#embed A": true, "#if __has_include(A)": true,
		`asm(".incbin \"a\"");`: true, "f(__TIME__)": true, "f(__DATE__)": true, "f(__TIMESTAMP__)": true,
		"#define N 4\n// sums include the embedding\nvoid embed(int important) {}": false,
	} {
		if found := outsideInput(source); (found != "") != want {
			t.Errorf("in %q it found %q", source, found)
		}
	}
}
