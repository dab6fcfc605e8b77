"""Error rates of typed words, alone and beside real takes.

python benchmarks/typed.py DATA [TASK...] [--quick]

DATA is as for home.py.
"""

import random

from accuracy import main
from home import missed
from live import false_alarms
from splits import number_of, speakers_of


def words_of(takes):
    return sorted({take.word for take in takes})


def rates(bench, known, unknown):
    return {
        "wrong": bench.wrong(known),
        "missed": bench.wrong(known, field="word"),
        "other words accepted": bench.accepted(unknown),
    }


def commands(bench):
    takes = bench.takes("commands")
    bench.train(None, say=words_of(takes), language="en")
    new = speakers_of(takes)[::3]
    yield rates(bench, [take for take in takes if take.speaker in new], bench.takes("other-words"))


def students(bench, language, is_latin):
    """The words of one language, as 24 students say them. Their words in the other language are the other words."""
    takes = [take for take in bench.takes("mandarin") if number_of(take) in (4, 5)]
    known, unknown = ([take for take in takes if take.word.isascii() == side] for side in (is_latin, not is_latin))
    bench.train(None, say=words_of(known), language=language)
    return rates(bench, known, unknown)


def english(bench):
    yield students(bench, "en", is_latin=True)


def mandarin(bench):
    yield students(bench, "zh", is_latin=False)


def wake_word(bench):
    takes = bench.takes("wake-words")
    for word in words_of(takes):
        bench.train(None, say=word, language="en")
        said = [take for take in takes if take.word == word]
        yield {"missed": missed(bench, said, 0.5, 10), "false alarms an hour": false_alarms(bench)}


def with_takes(bench, count, numbers=(4, 5, 6, 7), speakers=slice(8)):
    """One person records half of the words. They are then typed as well."""
    takes = bench.takes("mandarin")
    for speaker in speakers_of(takes)[speakers]:
        words, figures = random.Random(speaker).sample(words_of(takes), 10), {}
        own = [take for take in takes if take.speaker == speaker and number_of(take) in numbers]
        others = [t for t in takes if t.speaker != speaker and number_of(t) == numbers[0] and t.word in words]
        known, unknown = ([take for take in own if (take.word in words) == side] for side in (True, False))
        bench.train([t for t in takes if t.speaker == speaker and number_of(t) < count and t.word in words])
        recorded = bench.model
        both = recorded.add_typed(filter(str.isascii, words), "en").add_typed(
            [w for w in words if not w.isascii()], "zh"
        )
        for name, bench.model in ("recorded", recorded), ("and typed", both):
            figures |= {f"{name}: {figure}": values for figure, values in rates(bench, known, unknown).items()}
            figures[f"{name}: wrong for others"] = bench.wrong(others)
            figures[f"{name}: missed for others"] = bench.wrong(others, field="word")
        yield figures


def one_take(bench):
    return with_takes(bench, 1)


def three_takes(bench):
    return with_takes(bench, 3)


if __name__ == "__main__":
    tasks = commands, english, mandarin, wake_word, one_take, three_takes
    main({task.__name__.replace("_", "-"): task for task in tasks}, __doc__)
