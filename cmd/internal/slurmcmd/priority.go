package slurmcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/user"
	"regexp"
	"strconv"
	"strings"

	"github.com/gridsched/gridsched/schedule/format"
	"github.com/gridsched/gridsched/schedule/format/slurm"
)

// Priority is that of a job which may start, and its parts.
type Priority struct {
	Total, Site int64
	// Standing is what the site's policy gives the job: the weighted fair share, association, partition and QOS, less its nice value.
	Standing int64
	// Direct says that an administrator has set the total, so that no factor counts.
	Direct bool
}

// Priorities returns them by the job's number. Slurm lists no job that has started, is held or is not yet eligible.
func (c Client) Priorities(ctx context.Context) (map[int64]Priority, error) {
	const number, total, site, nice, age, size, standing, columns = 0, 1, 2, 3, 4, 5, 6, 10
	priorities := map[int64]Priority{}
	err := c.read(ctx, func(r io.Reader) error {
		_, err := format.EachLine(r, func(line int, text []byte) error {
			cells := strings.Split(string(text), "|")
			if line == 1 && strings.Contains(cells[0], "JOBID") { // the header of an empty list has other columns
				return nil
			} else if len(cells) != columns+1 {
				return errCut
			}
			var values [columns]int64
			for i := range values {
				value, err := strconv.ParseFloat(strings.TrimSpace(cells[i]), 64)
				values[i] = int64(value)
				if err != nil {
					return fmt.Errorf("%.40q is not a number", cells[i])
				}
			}
			p := Priority{Total: values[total], Site: values[site]}
			for _, value := range values[standing:] {
				p.Standing += value
			}
			p.Direct = p.Site|p.Standing|values[age]|values[size] == 0 && strings.Trim(cells[columns], " 0") == "" && p.Total > 1+max(0, -values[nice])
			p.Standing -= values[nice]
			if p.Total > priorities[values[number]].Total { // a job has a row for each of its partitions
				priorities[values[number]] = p
			}
			return nil
		})
		return err
	}, "sprio", "-o", "%i|%Y|%S|%N|%A|%J|%F|%B|%P|%Q|%T")
	return priorities, err
}

// Update is a change to a job, or to all of an array or a heterogeneous job. What is nil stays as it is.
type Update struct {
	Job        int64
	SiteFactor *int64
	Comment    *string // one word of letters, digits, colons, hyphens and plus signs, since scontrol would keep any quotes
}

// ErrRights means that the user may not change other users' priorities.
var ErrRights = errors.New("this user may not set SiteFactor; run as root or SlurmUser, or have an administrator run: " +
	"sacctmgr modify user NAME set AdminLevel=Operator")

var (
	plainComment = regexp.MustCompile(`^[A-Za-z0-9:+-]*$`)
	denied       = regexp.MustCompile(`(?i)invalid user id|permission denied`)
	// tooLate matches the complaint about a job that has ended or started since it was read.
	tooLate = regexp.MustCompile(`(?i)(?:\S+: )?(?:invalid job id specified|job(?:/step)? (?:has )?already (?:finished|completing or completed)|job is no longer pending execution)(?: for job \S+)?`)
)

// Send makes all updates through one scontrol. After an error, any of them may have been made.
func (c Client) Send(ctx context.Context, updates []Update) error {
	if len(updates) == 0 {
		return nil
	}
	var script strings.Builder
	for _, u := range updates {
		fmt.Fprint(&script, "update jobid=", u.Job)
		if u.SiteFactor != nil {
			fmt.Fprint(&script, " SiteFactor=", *u.SiteFactor)
		}
		if u.Comment != nil && !plainComment.MatchString(*u.Comment) {
			return fmt.Errorf("the comment %q is not one plain word", *u.Comment)
		} else if u.Comment != nil {
			script.WriteString(" Comment=" + *u.Comment)
		}
		script.WriteString("\n")
	}
	_, err := c.call(ctx, script.String(), "scontrol")
	switch failure, failed := errors.AsType[*Failure](err); {
	case failed && denied.MatchString(failure.Message):
		return ErrRights
	case failed && strings.TrimSpace(tooLate.ReplaceAllString(failure.Message, "")) == "":
		return nil
	}
	return err
}

// CheckRights returns ErrRights unless this process's user is root, SlurmUser or an operator. The cluster must have its Config.
func (c Client) CheckRights(ctx context.Context, cluster *slurm.Cluster) error {
	me, err := user.Current()
	if err != nil || me.Uid == "0" || strings.HasSuffix(cluster.Setting("SlurmUser"), "("+me.Uid+")") {
		return nil //nolint:nilerr // for a user that only a directory knows, the first update tells
	}
	if strings.Contains(cluster.Setting("AccountingStorageType"), "slurmdbd") {
		if err := c.read(ctx, cluster.ReadSettings, "scontrol", "-o", "show", "assoc_mgr", "flags=users", "users="+me.Username); err != nil {
			return err
		}
	}
	if level := cluster.Setting("AdminLevel"); level != "Operator" && level != "Administrator" {
		return ErrRights
	}
	return nil
}
