package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed peers.py
var peersScript []byte

// timePython has peers.py time the workloads. It keeps whatever that has reported, however it ends.
func timePython(r *report) (err error) {
	folder, err := os.MkdirTemp("", "gpuarray-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	script := filepath.Join(folder, "peers.py") // torch.compile reads the source
	order, err := json.Marshal(struct {
		Peers     []string
		GPU       bool
		Batches   int
		ByteScale int
		Workloads []workload
	}{r.peers, !r.onCPU(), batches, byteScale, r.workloads})
	if err = errors.Join(err, os.WriteFile(script, peersScript, 0o600)); err != nil {
		return err
	}

	log.Print("timing ", r.peers)
	cmd := exec.Command(r.python, script)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(order), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: name an interpreter that has the peers with -python, or give -peers none", r.python, err)
	}
	for line := range bytes.Lines(out) {
		var told struct {
			Version, Workload, Peer, Wrong string
			Seconds                        float64
		}
		switch {
		case json.Unmarshal(line, &told) != nil: // a library's chatter
		case told.Version != "":
			r.machines = append(r.machines, told.Version)
		case told.Seconds == 0:
			err = errors.Join(err, r.enter(told.Workload, told.Peer, 0, errors.New(told.Wrong)))
		default:
			// A peer that is less accurate than we must be is still one that people use.
			if r.seconds[cell{told.Workload, told.Peer}] = told.Seconds; told.Wrong != "" {
				r.remarks = append(r.remarks, fmt.Sprintf("%s, %s: %s", told.Peer, told.Workload, told.Wrong))
			}
		}
	}
	return err
}
