package taskfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/table"
	"github.com/gridsched/gridsched/schedule/tasks"
)

// matrixReader takes the numbers of a matrix line by line.
type matrixReader struct {
	*draft
	first            []string // the first line of numbers, until the second shows whether it is a header
	firstLine        int
	title, titleLine int    // the words of the line above that
	separator        string // of the last line, unless that is spaces
	perLine          int    // 1, or a whole task
	promised         int    // the header's tasks
	lastLine         int
	told             bool // the columns, by the user
	words            [][]byte
}

func (d *draft) readMatrix(text io.Reader, columns int) error {
	r := matrixReader{draft: d, told: columns != 0}
	d.Machines = columns
	lines, err := format.EachLine(text, r.line)
	if err == nil && r.first != nil {
		err = r.begin(len(r.first))
	}
	if err != nil {
		return err
	}
	if err := r.end(); err != nil {
		return format.At(max(1, min(lines, r.lastLine)), err)
	}
	return nil
}

func (r *matrixReader) line(number int, text []byte) error {
	if r.perLine == 1 && isBare(text) { // nearly every line of a benchmark file
		r.lastLine, r.separator = number, ""
		return r.add(number, string(text))
	}
	text, _, _ = bytes.Cut(text, []byte("#"))
	r.split(text)
	switch {
	case len(r.words) == 0:
		return nil
	case r.firstLine == 0:
		if !isNumber(string(r.words[0])) {
			r.title, r.titleLine = len(r.words), number
			return nil
		}
		r.firstLine, r.lastLine = number, number
		for _, word := range r.words {
			r.first = append(r.first, string(word))
		}
		return nil
	case r.first != nil:
		if err := r.begin(len(r.words)); err != nil {
			return err
		}
	}
	r.lastLine = number
	if len(r.words) != r.perLine {
		return fmt.Errorf("task %d has %d times on this line, where others have %d; give one for each machine from 0 to %d%s",
			r.task(), len(r.words), r.perLine, max(r.perLine, r.Machines)-1, r.hintAtCosts())
	}
	for _, word := range r.words {
		if err := r.add(number, string(word)); err != nil {
			return err
		}
	}
	return nil
}

// hintAtCosts goes on from the remedy of a fault that a generalised assignment file would cause.
func (r *matrixReader) hintAtCosts() string {
	if r.promised == 0 || r.promised > r.Machines {
		return ""
	}
	return " or, if the file has costs and limits, give --objective cost"
}

// isBare reports whether text is one word of digits and points.
func isBare(text []byte) bool {
	for _, c := range text {
		if c < '.' || c > '9' {
			return false
		}
	}
	return len(text) > 0
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64)
	return err == nil
}

// split cuts a line at its first kind of separator, if it has one, and at spaces. A cell between separators may be empty.
func (r *matrixReader) split(text []byte) {
	text, r.words, r.separator = bytes.TrimRight(bytes.TrimSpace(text), ",; \t"), r.words[:0], ""
	if isBare(text) {
		r.words = append(r.words, text)
		return
	}
	for _, separator := range []string{"\n", ",", "\t", ";"} {
		if separator == "\n" || bytes.Contains(text, []byte(separator)) {
			r.separator = separator
		}
	}
	for cell := range bytes.SplitSeq(text, []byte(r.separator)) {
		if words := bytes.Fields(cell); len(words) > 0 || len(text) == 0 {
			r.words = append(r.words, words...)
		} else {
			r.words = append(r.words, nil)
		}
	}
}

// begin decides whether the first line is a header, given the numbers on the second. It is if it has two or three, and
// the second line is one time or one task by its count of machines.
func (r *matrixReader) begin(second int) error {
	first := r.first
	r.first, r.perLine = nil, second
	if len(first) == 2 || len(first) == 3 {
		n, errTasks := strconv.Atoi(first[0])
		m, errMachines := strconv.Atoi(first[1])
		if errTasks == nil && errMachines == nil && (n > 0 || !wordsCount(first)) && (len(first) != second || m == second && r.Machines == 0) {
			if r.Machines != 0 && r.Machines != m {
				return format.At(r.firstLine, fmt.Errorf("the header gives %d machines; leave out --columns", m))
			}
			if err := tasks.CheckShape(n, m, true); err != nil {
				return format.At(r.firstLine, err)
			}
			r.promised, r.Machines = n, m
			if second != 1 {
				r.perLine = m
			}
			return nil
		}
	}
	r.perLine = len(first)
	if r.perLine > 1 {
		if r.title == r.perLine {
			return format.At(r.titleLine, errors.New("the line is as wide as the rows below it; if it is their header, name its first column task, and otherwise correct or remove it"))
		}
		if !r.told && wordsCount(first) {
			return format.At(r.firstLine, errLabels("row", "columns"))
		}
		if r.Machines != 0 && r.Machines != r.perLine {
			return format.At(r.firstLine, fmt.Errorf("the rows have %d times; leave out --columns", r.perLine))
		}
		r.Machines = r.perLine
	}
	for _, word := range first {
		if err := r.add(r.firstLine, word); err != nil {
			return format.At(r.firstLine, err)
		}
	}
	return nil
}

// task is the one whose time comes next.
func (r *matrixReader) task() int { return len(r.Times) / r.width() }

// width is the number of machines, or that of the classic benchmark while it is unknown.
func (r *matrixReader) width() int {
	if r.Machines == 0 {
		return 16
	}
	return r.Machines
}

func (r *matrixReader) add(line int, word string) error {
	n, most := len(r.Times), tasks.MaxPairs
	if r.promised > 0 {
		most = r.promised * r.Machines
	}
	if n == most {
		return fmt.Errorf("task %d is one more than the header or the limit allows; correct the count%s", r.task(), r.hintAtCosts())
	}
	time, err := r.parse(word)
	if err != nil {
		err = fmt.Errorf("%w, or inf to forbid the pair", err)
	} else if !(time >= 0 && time <= tasks.MaxTime) && time != tasks.Forbidden() {
		err = tasks.CheckAmount("time", time)
	}
	if err != nil {
		return pairError(&r.Problem, r.task(), n%r.width(), err)
	}
	if n == cap(r.Times) && r.promised > 0 {
		const growth = 16 // so that a false header costs little, and little of a true matrix is ever held twice
		room := most
		for room/growth > max(n, 1<<10) {
			room /= growth
		}
		r.Times = append(make([]float64, 0, room), r.Times...)
	}
	r.Times = append(r.Times, time)
	if len(r.Times) > len(r.lines)*r.width() {
		r.lines = append(r.lines, line)
	}
	return nil
}

// parse reads a word of the last line.
func (r *matrixReader) parse(word string) (float64, error) {
	if strings.Contains(word, ",") && (r.separator == ";" || !table.MayGroupThousands(word)) {
		word = strings.Replace(word, ",", ".", 1)
	}
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a plain number; write one", strings.Clone(word))
	}
	return value, nil
}

func (r *matrixReader) end() error {
	const tasksForEachMachine = 32 // in the benchmarks of Braun and of Nesmachnow
	n := len(r.Times)
	if m := int(math.Sqrt(float64(n / tasksForEachMachine))); r.Machines == 0 && m >= 16 && m&(m-1) == 0 && n == tasksForEachMachine*m*m {
		for task := range n / m {
			r.lines[task] = r.lines[task*m/r.width()]
		}
		r.Machines = m
	}
	switch {
	case n == 0:
		return errors.New("no time was found; start with the numbers of tasks and machines, or with a header such as task,m1,m2")
	case r.Machines == 0:
		return fmt.Errorf("the file has %d times and no header; add the line \"TASKS MACHINES\", or give the machines with --columns", n)
	case n%r.Machines != 0 || n < r.promised*r.Machines:
		return fmt.Errorf("the file ends before the time of task %d on machine %d; correct the counts or, if the first line is no header, give --columns",
			r.task(), n%r.Machines)
	}
	r.Tasks = r.task()
	if !r.told && r.promised == 0 && r.perLine > 1 && r.Tasks > 2 && counts(r.Tasks, func(task int) float64 { return r.Times[task*r.Machines] }) {
		return format.At(r.firstLine, errLabels("column", "rows"))
	}
	return nil
}

// WriteMatrix writes the benchmark format: a header, and then one time on each line, task by task.
func WriteMatrix(w io.Writer, p *tasks.Problem) error {
	out := bufio.NewWriter(w)
	_, err := fmt.Fprintln(out, p.Tasks, p.Machines)
	for task := 0; task < p.Tasks && err == nil; task++ {
		for m := range p.Machines {
			_, err = out.Write(append(strconv.AppendFloat(out.AvailableBuffer(), p.Time(task, m), 'f', -1, 64), '\n'))
		}
	}
	return errors.Join(err, out.Flush())
}
