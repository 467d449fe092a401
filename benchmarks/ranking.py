"""How often `mcpgen init` ranks a request's operation in the top five.

python benchmarks/ranking.py SPECS_FOLDER [--tuning] [--misses]
"""

import argparse
from pathlib import Path

import yaml

from mcpgen.draft.ranking import Ranker
from mcpgen.spec import load_spec

SETS = Path(__file__).parent / "ranking"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("specs", type=Path, help="the folder of published specs")
    parser.add_argument("--tuning", action="store_true", help="use the sets that were tuned on")
    parser.add_argument("--misses", action="store_true", help="show what was not ranked first")
    options = parser.parse_args()
    print(f"{'API':10} {'requests':>8} {'first':>6} {'top five':>9}")
    for path in sorted((SETS / "tuning" if options.tuning else SETS).glob("*.yaml")):
        labelled = yaml.safe_load(path.read_text(encoding="utf-8"))
        spec = load_spec(options.specs / labelled["spec"])
        ranker = Ranker(spec, labelled["requests"])
        first = top_five = 0
        for ask, names in labelled["requests"].items():
            needed = {spec.operation(name).id for name in names}
            ranked = [match.operation.id for match in ranker.rank(ask, 5)]
            first += bool(needed.intersection(ranked[:1]))
            top_five += bool(needed.intersection(ranked))
            if options.misses and not needed.intersection(ranked[:1]):
                print(f"  {'late' if needed.intersection(ranked) else 'MISS'} {ask} {ranked}")
        count = len(labelled["requests"])
        print(f"{path.stem:10} {count:8} {first / count:6.0%} {top_five / count:9.0%}")


if __name__ == "__main__":
    main()
