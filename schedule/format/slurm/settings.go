package slurm

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/internal/clock"
)

// settings are the site's configuration, licences and accounting.
type settings struct {
	config       map[string]string // by the name in lower case
	licences     batch.Resources
	associations map[owner]*association
	qos          map[string]*qos
	defaults     fields // of partitions
}

// fields are the Name=value pairs of a record, by the name in lower case. The first of a name counts.
type fields map[string]string

var pairPattern = regexp.MustCompile(`([\w/:\[\]]+) *(?:= +([^\s=]+)(?:\s|$)|=("[^"]*"|[^\s{}]*))`)

var includePattern = regexp.MustCompile(`(?i)^include\s+[^\s=]`)

func (f fields) read(line string) {
	for _, match := range pairPattern.FindAllStringSubmatch(line, -1) {
		name := strings.ToLower(match[1])
		f[name] = cmp.Or(f[name], match[2], strings.Trim(match[3], `"`))
	}
}

// Setting returns a value of the configuration, by its name in any case, or "".
func (c *Cluster) Setting(name string) string {
	if value := c.config[strings.ToLower(name)]; !absent(value) {
		return value
	}
	return ""
}

// option looks for a word, or a word with a value, in a setting that is a list.
func (c *Cluster) option(setting, name string) (value string, given bool) {
	for item := range strings.SplitSeq(c.Setting(setting), ",") {
		if key, value, _ := strings.Cut(item, "="); strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (c *Cluster) hasOption(setting, name string) bool {
	_, given := c.option(setting, name)
	return given
}

// ReadSettings reads slurm.conf, or what `scontrol -o show` prints for config, partition, licenses or assoc_mgr, or several of these.
// An Include line is refused, since the settings behind it would be missed. Where sinfo gives a partition's time limit and nodes, those stand.
func (c *Cluster) ReadSettings(r io.Reader) error {
	if c.config == nil {
		c.settings = settings{config: map[string]string{}, licences: batch.Resources{}, associations: map[owner]*association{}, qos: map[string]*qos{}, defaults: fields{}}
	}
	p, whole, found := parser{export: "scontrol show config"}, "", false
	lines, err := format.EachLine(r, func(_ int, text []byte) error {
		line, _, _ := strings.Cut(string(text), "#")
		line, goesOn := strings.CutSuffix(strings.TrimSpace(line), `\`)
		if whole == "" && includePattern.MatchString(line) {
			return errors.New("the settings of an included file would be missed; put its text in place of this line, or give the output of: scontrol show config")
		}
		whole += line
		if !goesOn {
			found = c.readSetting(&p, whole) || found
			whole = ""
		}
		return p.err
	})
	if err == nil && !found {
		err = format.At(max(lines, 1), errors.New("the file has no setting; give slurm.conf, or the output of: scontrol show config"))
	}
	if err != nil {
		return err
	}
	return c.Rebuild()
}

// readSetting reports whether the line is one of Slurm's.
func (c *Cluster) readSetting(p *parser, line string) bool {
	if when, isTitle := strings.CutPrefix(line, "Configuration data as of "); isTitle && isDigits(when) {
		c.config["now"] = when
	}
	key, value, isPair := strings.Cut(line, "=")
	spaced := strings.HasSuffix(key, " ") || strings.HasSuffix(key, "\t")
	key = strings.ToLower(strings.TrimSpace(key))
	if !isPair || strings.ContainsAny(key, " |,") {
		return strings.HasPrefix(line, "No ") || strings.HasPrefix(line, "Current Association")
	}
	f := fields{}
	f.read(line)
	_, hasAccount := f["account"]
	switch {
	case key == "partitionname":
		c.readPartition(p, f)
	case key == "licensename":
		c.licences[licence+strings.ToLower(f[key])] = count(f["total"])
	case key == "licenses":
		raise(c.licences, p.licences(f[key]), 1)
	case key == "clustername" && hasAccount:
		c.readAssociation(p, f)
	case key == "qos":
		c.readQOS(p, f)
	case key == "username":
		c.config["adminlevel"] = f["adminlevel"]
	case key == "nodename":
	case !spaced: // slurm.conf may have several on a line
		maps.Copy(c.config, f)
	default:
		c.config[key] = strings.TrimSpace(value)
	}
	return true
}

func (c *Cluster) readPartition(p *parser, f fields) {
	if strings.EqualFold(f["partitionname"], "default") {
		maps.Copy(c.defaults, f)
		return
	}
	for name, value := range c.defaults {
		f[name] = cmp.Or(f[name], value)
	}
	partition := c.partition(f["partitionname"])
	if len(partition.Nodes) == 0 {
		partition.maxTime = p.minutes(f["maxtime"])
	}
	if !partition.hasTier {
		partition.setTier(cmp.Or(f["prioritytier"], f["priority"], "1"))
	}
	partition.setState(f["state"])
	partition.minNodes, partition.maxNodes = count(f["minnodes"]), count(f["maxnodes"])
	partition.factor = count(cmp.Or(f["priorityjobfactor"], f["priority"], "1"))
	partition.exclusive = partition.exclusive || strings.EqualFold(f["oversubscribe"], "exclusive")
	if !absent(f["qos"]) {
		partition.qos = f["qos"]
	}
	if isDigits(f["totalnodes"]) {
		partition.Total = int(count(f["totalnodes"]))
	}
}

// minutes reads a time as slurm.conf spells it, and returns seconds: minutes[:seconds], hours:minutes:seconds or days-hours[:minutes[:seconds]].
func (p *parser) minutes(text string) int64 {
	if absent(text) || clock.IsUnlimited(text) {
		return 0
	}
	if days, rest, hasDays := strings.Cut(text, "-"); hasDays {
		text = days + "-" + rest + strings.Repeat(":00", max(0, 2-strings.Count(rest, ":")))
	} else if isDigits(text) {
		return 60 * count(text)
	}
	return p.duration(text)
}

// memoryIsConsumable asks the settings, or else whether any running job holds memory.
func (c *Cluster) memoryIsConsumable() bool {
	if how := c.Setting("SelectTypeParameters"); how != "" {
		return strings.Contains(strings.ToLower(how), "memory")
	}
	started := func(j Job) bool { return j.Phase == Started && j.total != nil }
	return !slices.ContainsFunc(c.Jobs, started) || slices.ContainsFunc(c.Jobs, func(j Job) bool { return started(j) && j.total[batch.Memory] > 0 })
}

// Scheduler returns the settings of Slurm's priorities and backfill, with its defaults for those that were not read.
func (c *Cluster) Scheduler() (batch.Scheduler, error) {
	s, p := batch.DefaultScheduler(), parser{export: "scontrol show config"}
	for name, weight := range map[string]*float64{
		"Age": &s.Weights.Age, "JobSize": &s.Weights.Size, "FairShare": &s.Weights.FairShare, "Partition": &s.Weights.Partition, "QOS": &s.Weights.QOS,
	} {
		if text := c.Setting("PriorityWeight" + name); text != "" && c.Setting("PriorityType") != "priority/basic" {
			*weight = float64(p.amount(text, ""))
		}
	}
	for name, seconds := range map[string]*int64{"MaxAge": &s.MaxAge, "DecayHalfLife": &s.HalfLife, "CalcPeriod": &s.CalcPeriod} {
		if text := c.Setting("Priority" + name); text != "" {
			*seconds = p.minutes(text)
		}
	}
	for name, value := range map[string]*int64{
		"bf_interval": &s.Interval, "bf_resolution": &s.Resolution, "bf_window": &s.Window, "bf_max_job_test": &s.MaxJobTest,
		"bf_max_job_user": &s.MaxJobUser, "bf_max_job_part": &s.MaxJobPartition, "bf_max_job_start": &s.MaxJobStart,
		"bf_min_age_reserve": &s.MinAgeReserve, "bf_min_prio_reserve": &s.MinPriorityReserve, "default_queue_depth": &s.QueueDepth,
	} {
		switch text, given := c.option("SchedulerParameters", name); {
		case !given:
		case name == "bf_interval" && text == "-1":
			s.Backfill = false
		case name == "bf_window":
			*value = 60 * p.amount(text, "")
		default:
			*value = p.amount(text, "")
		}
	}
	s.Backfill = s.Backfill && c.Setting("SchedulerType") != "sched/builtin"
	s.FavorSmall = slices.Contains([]string{"yes", "true", "1"}, strings.ToLower(c.Setting("PriorityFavorSmall")))
	s.SizeOverTime, s.FairTree = c.hasOption("PriorityFlags", "SMALL_RELATIVE_TO_TIME"), !c.hasOption("PriorityFlags", "NO_FAIR_TREE")
	return s, cmp.Or(p.err, s.Validate())
}
