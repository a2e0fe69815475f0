// Package slurm reads what Slurm's commands print: history from sacct, and the present from squeue, sinfo and scontrol.
// A fault in the text is a *format.Error.
package slurm

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gridsched/gridsched/internal/ceil"
	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/format/internal/clock"
	"github.com/gridsched/gridsched/schedule/format/table"
)

// The commands whose output this package is made for.
const (
	SacctCommand = "SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 sacct -a -X -D --noconvert -S now-30days --parsable2 " +
		"-o " + SacctColumns
	SacctColumns  = "JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,Elapsed,Timelimit,NCPUS,AllocTRES"
	SqueueCommand = "SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 squeue -a --noconvert -O 'JobArrayID:|,UserName:|,State:|,SubmitTime:|," +
		"EligibleTime:|,StartTime:|,TimeLimit:|,Partition:|,PriorityLong:|,Dependency:|,tres-alloc:|,NodeList:|,Reason:'"
	SinfoCommand       = "sinfo -a -N -o '" + SinfoColumns + "'"
	SinfoColumns       = "%N|%P|%T|%c|%m|%G|%l|%a|%p|%h|%b|%z"
	ReservationCommand = "SLURM_TIME_FORMAT=%s scontrol -o show reservation"
)

// maxNames bounds what one list of nodes or tasks may expand to.
const maxNames = batch.MaxNodes

func absent(text string) bool {
	return slices.ContainsFunc([]string{"", "(null)", "n/a", "unknown", "none", "none assigned"}, func(word string) bool {
		return len(text) == len(word) && strings.EqualFold(text, word)
	})
}

// parser converts values, and keeps the first fault.
type parser struct {
	zone   *time.Location // of times that give none
	export string         // the command that gives a good file
	err    error
}

func (p *parser) fail(what, text string) {
	if p.err == nil {
		p.err = fmt.Errorf("%.60q is not %s; export the file with: %s", text, what, p.export)
	}
}

// moment returns false for an absent time.
func (p *parser) moment(text string) (clock.Moment, bool) {
	if isDigits(text) {
		seconds, err := strconv.ParseInt(text, 10, 64)
		if err == nil && seconds <= batch.MaxTime {
			return clock.Moment{Early: seconds, Late: seconds}, true
		}
	}
	date, isDate := clock.Date(text, p.zone)
	if !isDate && !absent(text) {
		p.fail("a time", text)
	}
	return date, isDate
}

// time returns seconds since 1970, and false for an absent time.
func (p *parser) time(text string) (int64, bool) {
	m, known := p.moment(text)
	return m.Early, known
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// unfloat drops the ".0" that a table library adds to whole numbers in a column with gaps.
func unfloat(text string) string {
	if whole, cut := strings.CutSuffix(text, ".0"); cut && isDigits(whole) {
		return whole
	}
	return text
}

// duration returns 0 where there is no limit.
func (p *parser) duration(text string) int64 {
	seconds, isDuration := clock.Duration(text)
	if !isDuration && !absent(text) && !clock.IsUnlimited(text) {
		p.fail("a duration", text)
	}
	return seconds
}

var amountPattern = regexp.MustCompile(`^(\d{1,15}(?:\.\d+)?)([KMGTP]?)\+?$`)

// amount reads a number that may end in a binary unit, as so many of the given unit ("" or "M").
func (p *parser) amount(text, unit string) int64 {
	if len(text) < 10 && isDigits(text) { // as nearly all are
		value, _ := strconv.ParseInt(text, 10, 64)
		return value
	}
	match := amountPattern.FindStringSubmatch(text)
	if match == nil {
		p.fail("an amount", text)
		return 0
	} else if table.MayGroupThousands(text) {
		p.fail("a clear amount, since its point may group thousands", text)
	}
	value, _ := strconv.ParseFloat(match[1], 64) // the pattern has checked it
	if units := []string{"", "K", "M", "G", "T", "P"}; match[2] != "" {
		value = math.Ldexp(value, 10*(slices.Index(units, match[2])-slices.Index(units, unit)))
	}
	return int64(min(math.Ceil(value), 1<<53))
}

// whole fails on an array's id that Slurm has cut short.
func (p *parser) whole(id string) {
	if strings.Contains(id, "...") || strings.Count(id, "[") != strings.Count(id, "]") {
		p.fail("a whole array id", id)
	}
}

var (
	listItem     = regexp.MustCompile(`(?:[^,\[]|\[[^\]]*\])+`)
	rangePattern = regexp.MustCompile(`^(\d{1,9})(?:-(\d{1,9})(?::(\d{1,9}))?)?$`)
)

// expand writes out a list such as g1,n[01-03,7] or 51_[0-20:4].
func (p *parser) expand(list string) (names []string) {
	p.whole(list)
	if absent(list) {
		return nil
	} else if !strings.ContainsAny(list, ",[") {
		return []string{list}
	}
	for pending := listItem.FindAllString(list, -1); len(pending) > 0 && p.err == nil; pending = pending[1:] {
		prefix, rest, found := strings.Cut(pending[0], "[")
		if !found {
			names = append(names, prefix)
			continue
		}
		ranges, suffix, _ := strings.Cut(rest, "]")
		for text := range strings.SplitSeq(ranges, ",") {
			match := rangePattern.FindStringSubmatch(text)
			if match == nil {
				p.fail("a list of names", list)
				return nil
			}
			first, _ := strconv.Atoi(match[1])
			last, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
			step, _ := strconv.Atoi(match[3])
			if last < first || len(names)+len(pending)+(last-first)/max(step, 1) > maxNames || len(prefix)+len(suffix) > 255 {
				p.fail("a list of at most a million names", list)
				return nil
			}
			for n := first; n <= last; n += max(step, 1) {
				pending = append(pending, fmt.Sprintf("%s%0*d%s", prefix, len(match[1]), n, suffix))
			}
		}
	}
	return names
}

// licence begins the name of a licence among the resources of a job.
const licence = "license/"

// resources reads a list such as cpu=4,mem=8G,node=1,gres/gpu=1,gres/gpu:a100=1, which has one GPU.
// A type of a generic resource is a resource of its own as well.
func (p *parser) resources(text string) (total batch.Resources, nodes int64) {
	total, nodes = batch.Resources{}, 1
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if name == "node" {
			nodes = min(max(p.amount(value, ""), 1), batch.MaxNodes)
		} else {
			p.addResource(total, name, value)
		}
	}
	typed := batch.Resources{}
	for name, amount := range total {
		if plain, _, hasType := strings.Cut(name, ":"); hasType {
			typed[plain] += amount
		}
	}
	raise(total, typed, 1)
	if total[batch.CPU] == 0 {
		p.fail("a list of resources", text)
	}
	return total, nodes
}

// addResource sets one of Slurm's trackable resources, unless it is one that jobs do not hold, such as billing.
func (p *parser) addResource(to batch.Resources, name, value string) {
	name = strings.ToLower(name)
	switch generic, isGeneric := strings.CutPrefix(name, "gres/"); {
	case name == "cpu":
		to[batch.CPU] = p.amount(value, "")
	case name == "mem":
		to[batch.Memory] = p.amount(value, "M")
	case generic == "gpumem" || generic == "gpuutil": // these are measured, not held
	case isGeneric || strings.HasPrefix(name, licence):
		to[generic] = p.amount(value, "")
	}
}

var inBrackets = regexp.MustCompile(`\([^)]*\)`)

// generic reads generic resources as a node or a job lists them, such as gpu:a100:2(S:0-1),gres:nic or gres/gpu=2.
func (p *parser) generic(text string) batch.Resources {
	if absent(text) {
		return nil
	}
	amounts := batch.Resources{}
	for item := range strings.SplitSeq(inBrackets.ReplaceAllString(text, ""), ",") {
		words := strings.FieldsFunc(strings.TrimPrefix(strings.TrimPrefix(item, "gres:"), "gres/"), func(r rune) bool { return r == ':' || r == '=' })
		count := int64(1)
		if last := len(words) - 1; last > 0 && amountPattern.MatchString(words[last]) {
			count, words = min(p.amount(words[last], ""), batch.MaxQuantity), words[:last]
		}
		if i := slices.Index(words, "no_consume"); i >= 0 {
			count, words = batch.MaxQuantity, words[:i]
		}
		if len(words) == 0 || strings.EqualFold(words[0], batch.CPU) || strings.HasPrefix(item, licence) {
			continue
		}
		for i := range min(len(words), 2) {
			name := strings.ToLower(strings.Join(words[:i+1], ":"))
			amounts[name] = min(amounts[name]+count, batch.MaxQuantity)
		}
	}
	return amounts
}

// licences reads a list such as ansys:2,matlab. Of alternatives, the first counts.
func (p *parser) licences(text string) batch.Resources {
	if absent(text) {
		return nil
	}
	amounts := batch.Resources{}
	first, _, _ := strings.Cut(text, "|")
	for item := range strings.FieldsFuncSeq(first, func(r rune) bool { return r == ',' || r == ';' }) {
		name, count, _ := strings.Cut(strings.ReplaceAll(item, "*", ":"), ":")
		amounts[licence+strings.ToLower(name)] += p.amount(cmp.Or(count, "1"), "")
	}
	return amounts
}

// count reads a number that may be missing, or a word for none, as 0.
func count(text string) int64 {
	value, _ := strconv.ParseUint(unfloat(text), 10, 32)
	return int64(value)
}

// raise lifts each amount to at least so many times another.
func raise(amounts, least batch.Resources, times int64) {
	for name, amount := range least {
		amounts[name] = max(amounts[name], min(amount, batch.MaxQuantity/max(times, 1))*times)
	}
}

func divide(total batch.Resources, by int64) batch.Resources {
	each := make(batch.Resources, len(total))
	for name, amount := range total {
		if amount > 0 {
			each[name] = ceil.Div(amount, by)
		}
	}
	return each
}
