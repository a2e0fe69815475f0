#!/usr/bin/env python3
"""Time the command line on a small input, one ten times as large, and one ten times as large again.

    tenfold.py [PATTERN]     runs the cases whose names match, with the gridsched on the PATH and its default budgets

Each cell is the seconds from file to file, and in brackets those that the library reports for solving alone.
"""
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time

SEED = 77  # no default was tuned on it
PATIENCE = 120  # seconds for one run


def generate(words):
    subprocess.run(["gridsched", "generate", *words.split(), "--seed", str(SEED)], check=True, capture_output=True)


def write_table(name, header, rows):
    with open(name, "w") as file:
        file.write(header + "\n")
        file.writelines(",".join(map(str, row)) + "\n" for row in rows)


def packed(policy):
    def case(jobs):
        generate(f"--jobs {jobs} --procs 1024 --node-cores 16 --nodes-out nodes.csv --out jobs.csv")
        return f"replay jobs.csv --nodes nodes.csv --policy {policy} --out out.csv"
    return case


def brokered(broker):
    def case(jobs):
        sites = jobs // 1000
        generate(f"--jobs {jobs} --procs 128 --load 0.7 --out trace.swf")
        write_table("sites.csv", "name,procs", ((f"s{i}", 128) for i in range(sites)))
        return f"replay trace.swf --clusters sites.csv --scale-load {sites} --policy easy --broker {broker} --out out.csv"
    return case


def snapshot(change):
    """A queue that would fill its nodes for days. change(snapshot) adds a feature."""
    def case(jobs):
        nodes = [{"name": f"n{i}", "resources": {"cpu": 64, "memory_mb": 256_000, "gpu": 4 * (i % 4 == 0)}, "topology": {"rack": f"r{i // 40}"}}
                 for i in range(jobs // 20)]
        queue = []
        for i in range(jobs):
            cpus = 2 ** random.randrange(7)
            each = {"cpu": cpus, "memory_mb": cpus * random.choice([1000, 2000, 4000]), "gpu": int(random.random() < 0.1)}
            queue.append({"id": str(i), "user": f"u{random.randrange(50)}", "submit": 0, "estimate": random.choice([600, 3600, 14_400, 86_400]),
                          "node_count": random.choice([1, 1, 1, 2, 4]), "per_node": each})
        whole = {"now": 0, "nodes": nodes, "queue": queue}
        change(whole)
        with open("snapshot.json", "w") as file:
            json.dump(whole, file)
        return "plan snapshot.json --out out.json"
    return case


def teams(whole):
    whole["limits"] = [{"name": f"t{i}", "resources": {"cpu": max(512, 8 * len(whole["nodes"]))}} for i in range(20)]
    for i, job in enumerate(whole["queue"]):
        job.update({"limits": [f"t{i // 2 % 20}"]}, **{"gang": f"g{i // 2}"} if i % 20 < 2 else {"within": "rack"} if i % 3 == 0 else {})


def chains(whole):
    for i, job in enumerate(whole["queue"]):
        job.update(tier=i // 5 % 3, after=[str(i - 1)] if i % 5 else [])


def reserved(whole):
    starts = (random.randrange(3600, 500_000) for _ in whole["nodes"])
    whole["reservations"] = [{"nodes": [node["name"]], "start": start, "end": start + 7200} for node, start in zip(whole["nodes"], starts)]


def due_dates(operations):
    jobs = operations // 20
    dues = [random.randrange(1000, 1500 + 40 * jobs) for _ in range(jobs)]
    write_table("shop.csv", "job,stage,machine,duration,due", (
        (f"j{j}", stage, f"m{m}", random.randint(1, 99), dues[j]) for j in range(jobs) for stage, m in enumerate(random.sample(range(20), 20))))
    return "shop shop.csv --out out.csv"


def plant(flag, tables):
    def case(operations):
        size = f"plant --jobs {operations // 10} --stages 10 --machines {max(10, operations // 1000)} {flag}"
        for table in ["shop", *tables]:
            generate(f"{size} --table {table} --out {table}.csv")
        return "shop shop.csv --out out.csv " + " ".join(f"--{table} {table}.csv" for table in tables)
    return case


def project(activities):
    def row(i):
        after = {f"a{random.randrange(max(0, i - 40), i)}" for _ in range(2)} if i > 10 else []
        return f"a{i}", 0, "-", random.randint(1, 10), " ".join(after), " ".join(f"r{r}*{random.randint(1, 9)}" for r in random.sample(range(4), 2))
    write_table("shop.csv", "job,stage,machine,duration,after,needs", map(row, range(activities)))
    write_table("resources.csv", "name,capacity", ((f"r{r}", 25) for r in range(4)))
    return "shop shop.csv --resources resources.csv --out out.csv"


def priced(flags):
    def case(tasks):
        write_table("tasks.csv", "task,size", ((f"t{i}", random.randint(1, 1000)) for i in range(tasks)))
        speeds = [random.uniform(1, 8) for _ in range(tasks // 100)]
        write_table("machines.csv", "name,speed,price", ((f"m{i}", f"{speed:.2f}", f"{speed ** 1.5:.2f}") for i, speed in enumerate(speeds)))
        return "map tasks.csv --machines machines.csv --out out.csv " + flags.format(budget=1000 * tasks)
    return case


def staffing(intervals):
    write_table("day.csv", "interval,arrival_rate,service_rate", ((i, random.randint(5, 500), 1) for i in range(intervals)))
    return "erlang day.csv --target-wait 0.1 --percentile 80 --patience 2 --out out.csv"


def coalitions(sites):
    servers = [random.randint(4, 64) for _ in range(sites)]
    write_table("sites.csv", "name,servers,service_rate,arrival_rate", ((f"s{i}", n, 1, f"{n * random.uniform(0.3, 0.9):.2f}") for i, n in enumerate(servers)))
    return "route sites.csv --coalitions"


CASES = [  # a name, the smallest size, and what writes an input and returns its command
    ("replay on nodes, easy", 3000, packed("easy")),
    ("replay on nodes, tabu", 3000, packed("tabu")),
    ("replay on nodes, slurm", 3000, packed("slurm")),
    ("replay, gossip", 10_000, brokered("gossip")),
    ("replay, auction", 10_000, brokered("auction")),
    ("replay, market", 10_000, brokered("market")),
    ("plan", 1000, snapshot(lambda _: None)),
    ("plan with teams, gangs and racks", 1000, snapshot(teams)),
    ("plan with tiers and chains", 1000, snapshot(chains)),
    ("plan with reservations", 1000, snapshot(reserved)),
    ("shop with due dates", 1000, due_dates),
    ("shop with setups", 1000, plant("", ["setups"])),
    ("shop with every feature", 1000, plant("--everything", ["setups", "resources", "closed"])),
    ("shop, a project", 100, project),
    ("map, cost by a deadline", 10_000, priced("--objective cost --deadline 25000")),
    ("map within a budget", 10_000, priced("--budget {budget}")),
    ("erlang, staffing", 1000, staffing),
    ("route, coalitions", 10, coalitions),
]


def measure(command):
    began = time.monotonic()
    try:
        done = subprocess.run(["gridsched", *command.split(), "--json"], capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return f"over {PATIENCE}"
    took = time.monotonic() - began
    if done.returncode:
        return done.stderr.strip().splitlines()[-1]
    solving = json.loads(done.stdout.partition("\n")[0]).get("seconds")
    return f"{took:.2f}" + (f" ({solving:.2f})" if solving else "")


def main():
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, smallest, case in CASES:
            if re.search("".join(sys.argv[1:2]), name):
                random.seed(SEED)
                print(f"| {name} | {smallest:,} |", *(measure(case(smallest * factor)) + " |" for factor in (1, 10, 100)), flush=True)


if __name__ == "__main__":
    main()
