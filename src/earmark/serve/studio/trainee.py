"""The process that trains for the studio: `python -m ... FOLDER RECIPE MODEL`. It reports in lines of JSON."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from earmark.errors import EarmarkError
from earmark.serve.studio.workspace import take_id
from earmark.speech.train import train


def _report(**news: Any) -> None:
    print(json.dumps(news), flush=True)  # this fails, and so ends the training, if the studio has gone


def main(folder: str, recipe: str, output: str) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # the page comes first
    try:
        model = train(folder, recipe, progress=lambda stage, done, total: _report(stage=stage, done=done, total=total))
        model.save(Path(output))
    except EarmarkError as error:
        return _report(error=str(error))
    suspects = []
    for take, reason in model.review.suspects:
        with suppress(FileNotFoundError):
            suspects.append((take_id(take), reason))
    return _report(review={"confusable": model.review.confusable, "suspects": suspects})


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main(*sys.argv[1:])
