package steer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

const stateVersion = 1

// savedState is what outlasts a restart. It is saved before any update is sent, so it always covers what Slurm may hold.
type savedState struct {
	Version int             `json:"version"`
	Cluster string          `json:"cluster"`
	Marks   map[int64]*mark `json:"marks"` // by the number of a family
	Learned Learned         `json:"learned"`
	Seen    int64           `json:"seen"` // the time up to which ended jobs have been learned from
}

// mark is what has been done to a family's SiteFactor.
type mark struct {
	Factor int64  `json:"factor"`         // as it was last seen
	Sent   *int64 `json:"sent,omitempty"` // since then
	Left   bool   `json:"left,omitempty"` // someone else has changed it, so it is theirs
}

// observe takes the factors that a family's jobs have now, and reports whether all are ours or unset. The mark may be nil.
func (m *mark) observe(factors []int64) (ours bool) {
	if m == nil {
		m = new(mark)
	}
	arrived := m.Sent != nil && len(factors) > 0
	for _, factor := range factors {
		isSent := m.Sent != nil && factor == *m.Sent
		m.Left, arrived = m.Left || !isSent && factor != m.Factor, arrived && isSent
	}
	if arrived {
		m.Factor, m.Sent = *m.Sent, nil
	}
	return !m.Left
}

// maySet reports whether the family may have a factor of ours.
func (m *mark) maySet() bool {
	return m != nil && !m.Left && (m.Factor != 0 || m.Sent != nil && *m.Sent != 0)
}

// lock keeps a second process off a state file until this one ends.
func lock(path string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("%w; give --state a file in a folder that can be written", err)
	}
	l, err := disk.Lock(path + ".lock")
	if errors.Is(err, disk.ErrLocked) {
		return nil, fmt.Errorf("another steer is using %s; stop it first, which also undoes its changes", path)
	} else if err != nil {
		return nil, fmt.Errorf("%w; give --state a file in a folder that can be written", err)
	}
	return l, nil
}

func loadState(path string) (*savedState, error) {
	s := &savedState{Version: stateVersion}
	text, err := os.ReadFile(path)
	if err == nil {
		s.Version = 0
		err = json.Unmarshal(text, s)
	}
	if s.Marks == nil {
		s.Marks = map[int64]*mark{}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, fmt.Errorf("%s: %w; give --state another file, or remove this one and so forget which factors are steer's", path, err)
	case s.Version != stateVersion:
		return nil, fmt.Errorf("%s is no state of version %d; run --undo with the release that wrote it, or give --state another file", path, stateVersion)
	}
	return s, nil
}

func (s *savedState) save(path string) error {
	return disk.Write(path, func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
}
