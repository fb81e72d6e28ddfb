"""How often lowdim's verdicts are right, on seeded tables whose truth is known.

python benchmarks/trust.py [--tables 100] [--only advice clusters] [--mnist FOLDER]

All four parts take about two hours of processor time. `clusters` needs igraph, its peer.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

PARTS = ("advice", "tree_selection", "clusters", "findings")
# Tree selection takes so many tables of each of its fifty or so kinds.
TREE_KINDS = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", type=int, default=100, help="for each rate")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--mnist", help="the folder of MNIST's IDX files, for the clusters")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parent / "verdicts"))
    for part in options.only:
        tables = (
            max(1, options.tables // TREE_KINDS) if part == "tree_selection" else options.tables
        )
        extra = {"mnist_folder": options.mnist} if part == "clusters" else {}
        print(f"\n# {part}", flush=True)
        import_module(part).main(tables, **extra)


if __name__ == "__main__":
    main()
