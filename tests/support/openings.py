"""The security page's table of openings, and a job's ledger in the same form."""

import re
from pathlib import Path


def documented(*methods, release=None):
    """The rows of the security page's table that apply to these methods, under this release."""
    page = (Path(__file__).parents[2] / "docs/security.md").read_text()
    rows = re.findall(r"^\| ([\w ,-]+?) \| (\w+) \| `(.+?)` \| (every party|P0) \|", page, re.MULTILINE)
    return {
        (name, who)
        for applies, under, name, who in rows
        if not methods or (set(applies.split(", ")) & set(methods) and under in ("any", release))
    }


def ledger(model):
    audiences = {tuple(model.report_.series): "every party", ("P0",): "P0"}
    return {(opening.name, audiences[opening.audience]) for opening in model.report_.openings}
