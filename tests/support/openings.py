"""The security page's table of openings, and a job's ledger in the same form."""

import re
from pathlib import Path


def documented(*methods, release=None):
    """The rows of the security page's table that apply to these methods, under this release."""
    page = (Path(__file__).parents[2] / "docs/security.md").read_text()
    rows = re.findall(
        r"^\| ([\w ,'-]+?) \| (\w+) \| `(.+?)` \| (every party|P0|that partner|P0 and that partner) \|",
        page,
        re.MULTILINE,
    )
    return {
        (name, who)
        for applies, under, name, who in rows
        if not methods or (set(applies.split(", ")) & set(methods) and under in ("any", release))
    }


def ledger(model):
    """Each entry's audience must be the parties that the table's words stand for."""
    parties = tuple(model.report_.series)
    meant = {
        "every party": parties,
        "P0": ("P0",),
        "that partner": parties[1:],
        "P0 and that partner": parties,
    }
    who = dict(documented())
    assert all(opening.audience == meant[who[opening.name]] for opening in model.report_.openings)
    return {(opening.name, who[opening.name]) for opening in model.report_.openings}
