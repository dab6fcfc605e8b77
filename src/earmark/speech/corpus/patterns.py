"""Corpora in any layout, which a pattern such as `words/{speaker}/{word}` describes."""

import re
from pathlib import Path

from earmark.errors import EarmarkError
from earmark.speech.corpus.folders import Survey
from earmark.speech.corpus.listing import Listing
from earmark.speech.corpus.takes import NOISE, OTHER, Take
from earmark.text import from_system

_FIELD = re.compile(r"\{(\w+)\}")


def is_pattern(path: Path) -> bool:
    return "{word}" in str(path) and not path.exists()


def survey_pattern(pattern: Path) -> Survey:
    """A field matches all or part of one name, and takes as much as it can. A file's suffix may be left off."""
    first = next(number for number, part in enumerate(pattern.parts) if _FIELD.search(part))
    root, pieces = Path(*pattern.parts[:first]), _FIELD.split("/".join(pattern.parts[first:]))
    if len(fields := pieces[1::2]) != len(set(fields)):
        raise EarmarkError(f"{pattern}: has the same field twice.")
    expression = re.compile("([^/]+)".join(map(re.escape, pieces[::2])))
    listing, found = Listing.under(root), Survey()
    for path in listing.recordings:
        inside = path.relative_to(root)
        candidates = [*reversed(inside.parents), inside.with_suffix(""), inside]
        match = next(filter(None, (expression.fullmatch(each.as_posix()) for each in candidates[1:])), None)
        if extras := [part.lower() for part in inside.parts if part.lower() in (NOISE, OTHER)]:
            found.takes.append(Take(path, extras[0]))
        elif match:
            named = dict(zip(fields, map(from_system, match.groups()), strict=True))
            found.takes.append(Take(path, named["word"], named.get("speaker")))
        else:
            found.skipped.append(path)
    found.skipped += listing.skipped
    return found
