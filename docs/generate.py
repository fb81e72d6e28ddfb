"""Write the tables of methods and options in cli.md from their declarations.

python docs/generate.py
"""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from lowdim._cli.app import commands
from lowdim._methods import METHODS

PAGE = Path(__file__).with_name("cli.md")


def methods() -> Iterator[str]:
    yield "| `-m` | To | Columns | Default `-k` |\n|---|---|---|---|"
    for one in METHODS.values():
        columns = "Your own" if one.kind.selects else f"`{one.column_prefix or one.name}1`…"
        yield f"| `{one.name}` | {one.purpose} | {columns} | {one.default_size} |"


def options() -> Iterator[str]:
    """All of `reduce`'s, then those that only a later command has."""
    yield "| Option | Meaning |\n|---|---|"
    seen: set[str] = set()
    for position, command in enumerate(commands()):
        for option in command.params:
            if isinstance(option, click.Option) and option.opts[-1] not in seen:
                seen.add(option.opts[-1])
                usage = f"{option.opts[0]} {option.metavar or ''}".strip().replace("|", "\\|")
                yield f"| `{usage}` | {f'{command.name}: ' if position else ''}{option.help} |"


def generated(page: str) -> str:
    for table in (methods, options):
        start = f"<!-- {table.__name__} -->\n"
        text = start + "\n".join(table()) + "\n"
        page = re.sub(rf"{start}(\|.*\n)*", lambda _, text=text: text, page)
    return page


if __name__ == "__main__":
    PAGE.write_text(generated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
