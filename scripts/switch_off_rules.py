"""Shows which of the gate's rules the random histories would miss if they were gone.

    python -m scripts.switch_off_rules [SEEDS]

It plays each history once with all rules. Then it switches off one rule at a time. It plays the
plot of that name, and then the histories in which the rule stopped most writes, until one ends in a
violation. A history in which it stopped none would run exactly as before.
"""

import math
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.histories.history import ROUNDS, History, Violation, seeds_in
from tests.histories.plots import PLOTS
from tests.histories.stage import Stage, stage
from tests.support.tools import put_tools_on_path
from undrift.heal.rules import table

_REPLAYS_A_RULE = 2
# Enough for every plot to have its turn.
_SEEDS = math.ceil(len(PLOTS) / ROUNDS)


def play(running: Stage, seed: int, *plots: str) -> tuple[Counter[str], Violation | None]:
    history = History(running, seed)
    try:
        history.play(plots)
    except Violation as violation:
        return history.tally, violation
    return history.tally, None


def without(name: str, running: Stage, seeds: list[int]) -> str:
    """Says what becomes of these histories without one rule."""
    rules = table.RULES
    table.RULES = tuple(rule for rule in rules if rule.name != name)
    plays = [(0, [name])] * (name in PLOTS) + [(seed, []) for seed in seeds]
    try:
        for seed, plots in plays:
            if violation := play(running, seed, *plots)[1]:
                return f"noticed: {str(violation).splitlines()[0][:120]}"
    finally:
        table.RULES = rules
    return f"not noticed in {len(plays)} histories" if plays else "never reached"


def main(seeds: range) -> int:
    put_tools_on_path()
    with tempfile.TemporaryDirectory() as folder, stage(Path(folder) / "served") as running:
        # The journal and the cache stay out of the developer's own.
        os.environ.update(HOME=folder, XDG_STATE_HOME=folder, XDG_CACHE_HOME=folder)
        tallies: dict[int, Counter[str]] = {}
        for seed in seeds:
            tally, violation = play(running, seed)
            if violation:
                print(f"With all rules, {violation}\n", flush=True)
            else:
                tallies[seed] = tally
        print(f"{len(tallies)} of {len(seeds)} histories pass:", sum(tallies.values(), Counter()))
        for name in dict.fromkeys(rule.name for rule in table.RULES):
            stops = Counter({seed: tally[f"rule {name}"] for seed, tally in tallies.items()})
            chosen = [seed for seed, count in stops.most_common(_REPLAYS_A_RULE) if count]
            print(f"{name:20} {without(name, running, chosen)}", flush=True)
    return int(len(tallies) < len(seeds))


if __name__ == "__main__":
    sys.exit(main(seeds_in(sys.argv[1]) if sys.argv[1:] else range(_SEEDS)))
