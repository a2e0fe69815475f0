package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridsched/gridsched/schedule/batch"
	"github.com/gridsched/gridsched/schedule/sites"
)

// oneOf adds a flag that takes one of the choices, in any letter case.
func oneOf(flags *pflag.FlagSet, name, usage string, choices []string, set func(choice string)) {
	flags.Func(name, usage, func(value string) error {
		value, err := choose(value, choices)
		if err == nil {
			set(value)
		}
		return err
	})
	offer(flags, name, choices)
}

// offer tells shell completion the values of a flag.
func offer(flags *pflag.FlagSet, name string, choices []string) {
	_ = flags.SetAnnotation(name, "choices", choices) // the flag exists
}

// completeChoices has the shell complete what was offered, for a command and those below it.
func completeChoices(command *cobra.Command) {
	register := func(flag *pflag.Flag) {
		if choices := flag.Annotations["choices"]; choices != nil {
			_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)) // once is enough
		}
	}
	command.Flags().VisitAll(register)
	command.PersistentFlags().VisitAll(register)
	for _, below := range command.Commands() {
		completeChoices(below)
	}
}

func choose(value string, choices []string) (string, error) {
	if choice := strings.ToLower(strings.TrimSpace(value)); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%q is not one of %s", value, strings.Join(choices, ", "))
}

// between adds a flag that takes a whole number within bounds.
func between(flags *pflag.FlagSet, name, usage string, least, most int64, set func(int64)) {
	flags.Func(name, usage, func(text string) error {
		value, err := parseBetween(text, least, most)
		if err == nil {
			set(value)
		}
		return err
	})
}

func parseBetween(text string, least, most int64) (int64, error) {
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || value < least || value > most {
		return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
	}
	return value, nil
}

func parseAmount(text string) (float64, error) {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errors.New("give one number, with a point for any fraction")
	}
	return value, sites.CheckAmount("value", value)
}

// amount adds a flag that takes a number from 0 up.
func amount(flags *pflag.FlagSet, name, usage string, set func(float64)) {
	flags.Func(name, usage, func(text string) error {
		value, err := parseAmount(text)
		if err == nil {
			set(value)
		}
		return err
	})
}

const maxWorkers = 1 << 16

func seconds(flags *pflag.FlagSet, name, usage string, value *int64) {
	flags.Func(name, usage, func(text string) error { return parseSeconds(text, 0, value) })
}

// parseDuration also takes days, as in 30d or 1d12h.
func parseDuration(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		return time.ParseDuration(text)
	}
	whole, err := time.ParseDuration(days + "h")
	more, restErr := time.ParseDuration(cmp.Or(rest, "0"))
	if strings.Trim(days, "0123456789.") != "" || whole > math.MaxInt64/48 || more < 0 || more > math.MaxInt64/2 {
		return 0, strconv.ErrRange
	}
	return 24*whole + more, cmp.Or(err, restErr)
}

func parseWholeSeconds(text string, least int64, value *int64) error {
	if duration, _ := parseDuration(text); duration%time.Second != 0 { // parseSeconds reports any error
		return errors.New("give whole seconds, as a trace counts no less")
	}
	return parseSeconds(text, least, value)
}

func parseSeconds(text string, least int64, value *int64) error {
	duration, err := parseDuration(text)
	*value = int64(duration / time.Second)
	if err != nil || duration < 0 || *value < least || *value > batch.MaxDuration {
		return fmt.Errorf("give a duration from %d s to ten years, such as 24h or 7d", least)
	}
	return nil
}
