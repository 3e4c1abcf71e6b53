import argparse
import itertools
import json
import sys
import time
import traceback
from collections import Counter

from tools.fuzz.case import Case


def main():
    parser = argparse.ArgumentParser(description="Compile, map and simulate random kernels on random arrays.")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, help="how many cases (default: until interrupted)")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--no-mapping", action="store_true", help="only interpret the graphs, which is faster")
    parser.add_argument("--show", action="store_true", help="print each case, and each fault in full")
    args = parser.parse_args()
    outcomes, started = Counter(), time.monotonic()
    try:
        for seed in itertools.islice(itertools.count(args.first), args.count):
            if time.monotonic() - started > args.seconds:
                break
            outcomes[attempt(seed, args)] += 1
    except KeyboardInterrupt:
        pass
    print(f"{outcomes.total()} cases: {dict(outcomes)}")
    return 1 if outcomes["fault"] else 0


def attempt(seed, args):
    case = Case(seed)
    if args.show:
        print(case.text, json.dumps(case.arch), case.options, sep="\n")
    try:
        outcome = case.run(maps=not args.no_mapping)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(traceback.format_exc() if args.show else f"seed {seed}: {error!r:.250} in {place.name}", flush=True)
        return "fault"
    if outcome == "timed_out":
        print(f"seed {seed}: no mapping in time", flush=True)
    return outcome


sys.exit(main())
