"""From a seed to its case, and to what became of it."""

import json
import traceback

import mapper
from tools.fuzz.case import Case, Mismatch
from tools.fuzz.graph_case import GraphCase

KINDS = {"c": Case, "graph": GraphCase}


def attempt(seed, args):
    """The format and the outcome: "wrong" for a wrong graph or program, and "fault" for any other error."""
    case = KINDS["c" if args.no_mapping else args.kind or ("graph" if seed % 3 == 2 else "c")](seed)
    if args.show:
        print(case.text, json.dumps(case.arch), case.options, sep="\n", flush=True)
    try:
        return case.format, case.check_graphs() if args.no_mapping else case.run(args.time_limit)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(traceback.format_exc() if args.show else f"seed {seed}: {error!r:.250} in {place.name}", flush=True)
        return case.format, "wrong" if isinstance(
            error, Mismatch | mapper.CheckError | mapper.SimulationError
        ) else "fault"
