"""`earmark demo`."""

from pathlib import Path

import earmark
from earmark.cli import recognize
from earmark.cli.terminal import counted, print_table, progress_bar

CORPUS = Path(earmark.__file__).with_name("demo_corpus")

_YOUR_TURN = """
Now with your own words. `earmark studio words` records them in the browser. Or make a folder for each word, with
three takes or more, one to a file:

    words/lights on/1.wav   words/lights on/2.wav   ...
    words/stop/1.wav        words/stop/2.wav        ...

    earmark train words -o words.earmark
    earmark recognize words.earmark new-recording.wav"""


def demo() -> None:
    """Learn a few words of synthetic speech, and recognise them in new voices."""
    with progress_bar() as progress:
        model = earmark.train(CORPUS / "train", progress=progress)
        result = earmark.evaluate(model, CORPUS / "test", progress=progress)
    takes = counted(sum(model.trained_on.takes), "take")
    print(f"Learned {len(model.words)} words from {takes} of synthetic speech. These voices are new to the model:\n")
    rows = [[trial.take.speaker or "", trial.take.word, *recognize.cells(trial.answer)] for trial in result.trials]
    print_table(["Voice", "Said", "Heard", *recognize.COLUMNS[1:]], rows)
    print(f"\n{len(rows) - len(result.mistakes)} of {len(rows)} right.\n{_YOUR_TURN}")
