#!/usr/bin/env python3
"""Split a rate over M/M/c sites with SciPy's SLSQP and an analytic gradient, as a peer of `gridsched route`.

    micromamba create -n peers -c conda-forge scipy
    micromamba run -n peers python bench/peers/slsqp.py SITES.csv RATE

The file has the columns name, servers, service_rate and delay. Prints the mean time and the seconds as JSON.
"""
import csv
import json
import sys
import time

import numpy as np
from scipy import optimize, stats


def main(path, rate):
    with open(path) as file:
        rows = list(csv.DictReader(file))
    servers, service, delay = (np.array([float(row[column]) for row in rows]) for column in ("servers", "service_rate", "delay"))
    capacity = servers * service

    def mean_time(use):
        """The mean time at these utilisations, and its gradient."""
        load = use * servers
        spare, b = servers - load, stats.poisson.pmf(servers, load) / stats.poisson.cdf(servers, load)
        e = spare + load * b
        wait = servers * b / (service * spare * e)
        slope = wait * (1 / spare + (1 - b + spare * (spare / load + b)) / e)
        times = wait + 1 / service + delay
        return load * service @ times / rate, capacity * (times + load * slope) / rate

    began = time.perf_counter()
    total = {"type": "eq", "fun": lambda use: use @ capacity / rate - 1, "jac": lambda _: capacity / rate}
    start, bounds = np.full(len(rows), rate / capacity.sum()), [(1e-9, 1 - 1e-6)] * len(rows)
    found = optimize.minimize(mean_time, start, jac=True, method="SLSQP", bounds=bounds, constraints=[total], options={"ftol": 1e-13, "maxiter": 5000})
    print(json.dumps({"mean_time": found.fun, "iterations": found.nit, "seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
