package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/cmd/internal/disk"
)

// formatVersion is that of a results folder. A change to the records, or to how keys are made, needs a migration.
const formatVersion = 1

// folder is the path of the results.
type folder string

// Its parts.
const (
	formatFile = "format.json"
	lockFile   = "lock"
	runsDir    = "runs"    // a record for each run
	answersDir = "answers" // the answers of runs that may be best
	bestDir    = "best"
	slurmDir   = "slurm"
)

func (f folder) path(parts ...string) string {
	return filepath.Join(string(f), filepath.Join(parts...))
}

func (f folder) recordPath(j *job) string { return f.path(runsDir, j.Key+".json") }

func (f folder) answerPath(j *job) string { return f.path(answersDir, j.Key+j.Extension) }

// prepare makes the folder. It refuses one that holds anything else, or results of a later version.
func (f folder) prepare() error {
	var header struct {
		Version int `json:"gridsched_results"`
	}
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return fmt.Errorf("%w; give --out a folder that can be written", err)
	}
	text, err := os.ReadFile(f.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		if names, _ := f.list("."); slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, ".") }) {
			return fmt.Errorf("%s holds other files; give --out an empty or new folder", f)
		}
		header.Version, err = formatVersion, disk.Write(f.path(formatFile), func(w io.Writer) error {
			_, err := fmt.Fprintf(w, "{\"gridsched_results\": %d}\n", formatVersion)
			return err
		})
	} else if err == nil && json.Unmarshal(text, &header) != nil {
		return fmt.Errorf(`%s is damaged; if this program made the folder, write {"gridsched_results": %d} there`, f.path(formatFile), formatVersion)
	}
	if err == nil && header.Version != formatVersion {
		return fmt.Errorf("%s gives the format version %d, and this program reads %d; use a later gridsched, or another folder", f.path(formatFile), header.Version, formatVersion)
	}
	for _, dir := range []string{runsDir, answersDir, bestDir} {
		if err == nil {
			err = os.MkdirAll(f.path(dir), 0o777)
		}
	}
	if err != nil {
		return err
	}
	return disk.CheckWritable(f.path(runsDir, "probe"))
}

func (f folder) list(dir string) ([]string, error) {
	file, err := os.Open(f.path(dir))
	if err != nil {
		return nil, err
	}
	names, err := file.Readdirnames(0)
	return names, errors.Join(err, file.Close())
}

// removeStale clears the copies of best answers that are no longer current.
func (f folder) removeStale(current map[string]bool) {
	names, _ := f.list(bestDir)
	for _, name := range names {
		if !current[name] {
			_ = os.Remove(f.path(bestDir, name)) // summary.csv names the current ones
		}
	}
}

// removeDrafts clears what killed processes have left. Nothing may be writing.
func (f folder) removeDrafts() {
	for _, dir := range []string{".", runsDir, answersDir, bestDir} {
		names, _ := f.list(dir)
		for _, name := range names {
			if strings.HasPrefix(name, disk.DraftPrefix) {
				_ = os.Remove(f.path(dir, name)) // a draft does no harm
			}
		}
	}
}

// Record is a run that has ended.
type Record struct {
	Run
	// Version is that of the program which did the run. It is empty in the records of releases that kept none.
	Version string          `json:"version,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Notes   []string        `json:"notes,omitempty"`
	Error   string          `json:"error,omitempty"`

	figures map[string]float64
	words   map[string]string // its fields of text, which need no escapes
}

// parse finds the figures of the result: its numbers, and its truths as 0 and 1.
func (r *Record) parse() error {
	var fields map[string]json.RawMessage
	err := json.Unmarshal(r.Result, &fields)
	r.figures, r.words = make(map[string]float64, len(fields)), map[string]string{}
	for name, field := range fields {
		switch field[0] {
		case 'f':
			r.figures[name] = 0
		case 't':
			r.figures[name] = 1
		case '"':
			r.words[name] = string(field[1 : len(field)-1])
		case '{', '[', 'n':
		default:
			r.figures[name], _ = strconv.ParseFloat(string(field), 64) // JSON's numbers are among its own
		}
	}
	return err
}

func (r *Record) succeeded() bool { return r != nil && r.Error == "" }

// load returns nil for a record that is not there or is damaged.
func (f folder) load(j *job) *Record {
	r := new(Record)
	if text, err := os.ReadFile(f.recordPath(j)); err != nil || json.Unmarshal(text, r) != nil || r.Error == "" && r.parse() != nil {
		return nil
	}
	return r
}

// store waits for the disk only where that costs little beside the run. A short run that a power cut damages is done again.
func (f folder) store(j *job, r *Record, took time.Duration) error {
	const worthSyncing = time.Second / 4 // a lower one loses less to a power cut, and slows a campaign of short runs
	return disk.Replace(f.recordPath(j), func(draft *os.File) error {
		if err := json.NewEncoder(draft).Encode(r); err != nil || took < worthSyncing {
			return err
		}
		return draft.Sync()
	})
}
