package sweep

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Setting is a method and its parameters, on one input.
type Setting struct {
	Input      string            `json:"input"`
	Method     string            `json:"method,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
}

// Run is all that decides a result. Its JSON is part of the stored format, since a run's key is the hash of that.
type Run struct {
	Command string `json:"command"`
	Setting
	Seed    string `json:"seed,omitempty"`
	Workers int    `json:"workers"`
	// Hashes has the SHA-256 of the input, of any second file, and of the files of the parameters in order of name.
	Hashes []string `json:"hashes"`
}

// job is a run, and what it takes to do and store it.
type job struct {
	Run
	Key, Score, Extension string
	Version               string // of the program that is to do it
	Args                  []string
	Files                 []stamp
	// Problem is the same for the jobs whose scores can be compared, if one version does them. Among equals, the lowest place is best.
	Problem string
	Place   int
	// Open is set if the run's result has yet to complete Problem.
	Open *openFlag
	// Rival is the best that is already stored for the problem by that version.
	Rival *rank
	// Stored is set for a run that has a record, and is done again only for its answer. It is the record's score.
	Stored *float64
}

// openFlag is a flag that changes the question and was not given. At is its place in the name of the problem.
type openFlag struct {
	Name, Default string
	At            int
}

// problemOf names the problem that a record of the job has answered. A result that does not say means the default.
func (j *job) problemOf(r *Record) string {
	if j.Open == nil || r == nil || cmp.Or(r.words[j.Open.Name], j.Open.Default) == j.Open.Default {
		return j.Problem
	}
	return j.Problem[:j.Open.At] + " " + j.Open.Name + "=" + r.words[j.Open.Name] + j.Problem[j.Open.At:]
}

// stamp shows whether a file has changed since it was hashed.
type stamp struct {
	Path           string
	Size, Modified int64
	hash           string
}

func (s stamp) check() error {
	if now, err := os.Stat(s.Path); err != nil || now.Size() != s.Size || now.ModTime().UnixNano() != s.Modified {
		return fmt.Errorf("%s changed, or could not be seen, while the campaign ran; run it again", s.Path)
	}
	return nil
}

// expander turns a campaign into jobs.
type expander struct {
	*Campaign
	Traits
	solver Solver
	dir    string // that relative paths start from
	stamps map[string]stamp
}

// expand lists the jobs input by input, or refuses the campaign.
func (c *Campaign) expand(dir string, solver Solver) (jobs []job, err error) {
	e := expander{Campaign: c, solver: solver, stamps: map[string]stamp{}}
	c.command = fold(c.command)
	e.Traits, err = solver.Describe(c.command)
	if err != nil {
		return nil, fmt.Errorf("command: %w", err)
	}
	e.dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	inputs, err := e.listInputs()
	if err != nil {
		return nil, err
	}
	settings, err := e.settings(maxRuns / len(c.seeds) / len(inputs))
	if err != nil {
		return nil, err
	}
	for i, input := range inputs {
		for _, setting := range settings {
			setting.Input = input
			for s, seed := range c.seeds {
				j, paths := e.job(setting, seed, len(jobs))
				if i == 0 && s == 0 {
					err = solver.Check(j.Args)
				}
				err = errors.Join(err, e.stamp(&j, paths))
				if err != nil {
					return nil, err
				}
				jobs = append(jobs, j)
			}
		}
	}
	return jobs, nil
}

func (e *expander) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(e.dir, name)
}

// listInputs spells out the patterns.
func (e *expander) listInputs() (names []string, err error) {
	literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")
	for _, name := range e.inputs {
		if _, err := os.Stat(e.path(name)); err == nil || !strings.ContainsAny(name, "*?[") {
			names = append(names, filepath.ToSlash(filepath.Clean(name)))
			continue
		}
		pattern, before := name, len(names)
		if !filepath.IsAbs(name) {
			pattern = filepath.Join(literal.Replace(e.dir), name)
		}
		paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		for _, path := range paths {
			if file, err := os.Stat(path); err == nil && file.IsDir() || strings.HasPrefix(filepath.Base(path), ".") {
				continue
			}
			if relative, err := filepath.Rel(e.dir, path); err == nil && !filepath.IsAbs(name) {
				path = relative
			}
			names = append(names, filepath.ToSlash(path))
		}
		if len(names) == before {
			return nil, fmt.Errorf("no file matches %q; paths start from the campaign's folder", name)
		}
	}
	return distinct(names), nil
}

// settings is each method under each combination of its parameters.
func (e *expander) settings(most int) (settings []Setting, err error) {
	methods := e.methods
	switch {
	case e.MethodFlag == "" && methods != nil:
		return nil, fmt.Errorf("%s has one method; leave out methods", e.command)
	case e.MethodFlag == "":
		methods = []string{""}
	case methods == nil:
		methods = e.DefaultMethods
	}
	for _, method := range slices.Sorted(maps.Keys(e.parameters)) {
		if method != "" && !slices.Contains(methods, method) {
			return nil, fmt.Errorf("[method.%s] is not among the methods; add it or remove the table", method)
		}
	}
	for _, method := range methods {
		flags := map[string][]string{}
		maps.Copy(flags, e.parameters[""])
		maps.Copy(flags, e.parameters[method])
		combined := []Setting{{Method: method, Parameters: map[string]string{}}}
		for _, flag := range slices.Sorted(maps.Keys(flags)) {
			if len(combined)*len(flags[flag]) > most {
				return nil, errTooManyRuns
			}
			combined = combine(combined, flag, flags[flag])
		}
		settings = append(settings, combined...)
		if len(settings) > most {
			return nil, errTooManyRuns
		}
	}
	return settings, nil
}

func combine(settings []Setting, flag string, values []string) (combined []Setting) {
	for _, s := range settings {
		for _, value := range values {
			s.Parameters = maps.Clone(s.Parameters)
			s.Parameters[flag], combined = value, append(combined, s)
		}
	}
	return combined
}

// job makes a run's command line, and lists the files that it reads.
func (e *expander) job(setting Setting, seed string, position int) (j job, paths []string) {
	j = job{Command: e.command, Setting: setting, Seed: seed, Workers: e.workers, Score: e.Score, Extension: e.Extension, Problem: setting.Input, Place: position}
	paths = []string{e.path(setting.Input)}
	if e.with != "" {
		paths = append(paths, e.path(e.with))
	}
	j.Args = append([]string{e.command, "--workers=" + strconv.Itoa(e.workers)}, paths...)
	set := func(flag, value string) { j.Args = append(j.Args, "--"+flag+"="+value) }
	if e.MethodFlag != "" {
		set(e.MethodFlag, setting.Method)
	}
	if seed != "" {
		set("seed", seed)
	}
	if _, given := setting.Parameters[e.Follows]; e.Follows != "" && !given {
		j.Open = &openFlag{e.Follows, e.Defaults[e.Follows], len(j.Problem)}
	}
	for _, flag := range slices.Sorted(maps.Keys(setting.Parameters)) {
		value := setting.Parameters[flag]
		if slices.Contains(e.ProblemFlags, flag) && fold(value) != e.Defaults[flag] {
			j.Problem += " " + flag + "=" + value
		}
		if j.Open != nil && flag < j.Open.Name {
			j.Open.At = len(j.Problem)
		}
		if slices.Contains(e.FileFlags, flag) {
			value = e.path(value)
			paths = append(paths, value)
		}
		set(flag, value)
	}
	return j, paths
}

// stamp ties a job, and its key, to the content of its files.
func (e *expander) stamp(j *job, paths []string) (err error) {
	for _, path := range paths {
		s, known := e.stamps[path]
		if !known {
			s, err = newStamp(path)
			if err != nil {
				return err
			}
			e.stamps[path] = s
		}
		j.Files, j.Hashes = append(j.Files, s), append(j.Hashes, s.hash)
	}
	text, err := json.Marshal(j.Run)
	j.Key = digest(text)
	return err
}

func digest(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:12])
}

func newStamp(path string) (stamp, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, fmt.Errorf("%w; paths start from the campaign's folder", err)
	}
	if !utf8.ValidString(path) {
		return stamp{}, fmt.Errorf("the name %q is not UTF-8, so it cannot be recorded; rename the file", path)
	}
	if !info.Mode().IsRegular() {
		return stamp{}, fmt.Errorf("%s is not a plain file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return stamp{}, err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return stamp{path, info.Size(), info.ModTime().UnixNano(), hex.EncodeToString(hash.Sum(nil))}, errors.Join(err, file.Close())
}
