#!/usr/bin/env python3
"""Minimise the makespan of job shop files with OR-Tools CP-SAT, as a peer of `gridsched shop`.

    micromamba create -n peers -c conda-forge ortools-python
    micromamba run -n peers python bench/peers/cpsat.py --time 10 --workers 2 FILE...

Files hold rows of machine and duration pairs or, if their name ends in .fjs, flexible rows.
Prints one JSON object for each, with the fields of `gridsched shop --json`. Seconds leave out building the model.
"""
import argparse
import collections
import json

from ortools.sat.python import cp_model


def read(path):
    """Return the (machine, duration) choices of each stage of each job."""
    with open(path) as file:
        rows = [line.split() for line in file if line.strip() and not line.startswith("#")]
    jobs = []
    for row in rows[1:]:
        numbers = [int(word) for word in row if word != "-1"]
        if not path.endswith(".fjs"):
            jobs.append([[pair] for pair in zip(numbers[::2], numbers[1::2])])
            continue
        stages, at = [], 1
        while at < len(numbers):
            pairs = numbers[at + 1 : at + 1 + 2 * numbers[at]]
            stages.append(list(zip(pairs[::2], pairs[1::2])))
            at += 1 + len(pairs)
        jobs.append(stages)
    return jobs


def build(jobs):
    """Return a model of the shop, the end of each job, and the horizon."""
    model = cp_model.CpModel()
    horizon = sum(max(duration for _, duration in choices) for stages in jobs for choices in stages)
    on_machine, ends = collections.defaultdict(list), []
    for stages in jobs:
        end = 0
        for choices in stages:
            start = model.NewIntVar(0, horizon, "")
            model.Add(start >= end)
            if len(choices) == 1:
                machine, duration = choices[0]
                on_machine[machine].append(model.NewFixedSizeIntervalVar(start, duration, ""))
                end = start + duration
                continue
            durations = cp_model.Domain.FromValues(sorted({duration for _, duration in choices}))
            length, end = model.NewIntVarFromDomain(durations, ""), model.NewIntVar(0, horizon, "")
            model.NewIntervalVar(start, length, end, "")
            taken = [model.NewBoolVar("") for _ in choices]
            model.AddExactlyOne(taken)
            for (machine, duration), present in zip(choices, taken):
                model.Add(length == duration).OnlyEnforceIf(present)
                on_machine[machine].append(model.NewOptionalFixedSizeIntervalVar(start, duration, present, ""))
        ends.append(end)
    for intervals in on_machine.values():
        model.AddNoOverlap(intervals)
    return model, ends, horizon


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--time", type=float, default=60, help="seconds for each file")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--prove", action="store_true", help="use the searches that prove fastest; on 2 workers the defaults do not prove ft10 in a minute")
    args = parser.parse_args()
    for path in args.files:
        model, ends, horizon = build(read(path))
        makespan = model.NewIntVar(0, horizon, "")
        model.AddMaxEquality(makespan, ends)
        model.Minimize(makespan)
        solver = cp_model.CpSolver()
        solver.parameters.max_time_in_seconds = args.time
        solver.parameters.num_search_workers = args.workers
        solver.parameters.random_seed = args.seed
        if args.prove:
            solver.parameters.min_num_lns_workers = 0
            solver.parameters.subsolvers.extend(["no_lp", "quick_restart_no_lp"])
        else:
            solver.parameters.linearization_level = 0  # on 2 workers, this gave better schedules than the default
        status = solver.Solve(model)
        found = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
        result = {
            "file": path,
            "makespan": solver.Value(makespan) if found else None,
            "lower_bound": int(solver.BestObjectiveBound()),
            "optimal": status == cp_model.OPTIMAL,
            "seconds": solver.WallTime(),
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
