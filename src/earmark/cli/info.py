"""`earmark info`."""

import earmark
from earmark.cli import options
from earmark.cli.terminal import counted, print_json, print_table, printable
from earmark.text import some_of


def info(model: options.Model, json: options.Json = False) -> None:
    """Describe a model: its words, recipe and sizes, and what it was trained on."""
    loaded, size = earmark.load(model), model.stat().st_size
    sizes, trained_on, settings = loaded.acoustic.sizes(), loaded.trained_on, vars(loaded.recipe)
    if json:
        summary = {
            "words": loaded.words,
            "recipe": loaded.recipe.name,
            "options": settings,
            "bytes": size,
            "sensitivity": loaded.sensitivity,
            "word_sensitivities": dict(loaded.word_sensitivities),
        }
        print_json(
            summary | sizes | {"trained_on": vars(trained_on), "held_out": loaded.held_out and vars(loaded.held_out)}
        )
        return
    speakers = counted(trained_on.speakers, "speaker") if trained_on.speakers else "unnamed speakers"
    chosen = ", ".join(
        f"{name} {value}" for name, value in settings.items() if value not in (None, "") and value is not False
    )
    print(f"{model}: {counted(len(loaded.words), 'word')}, {size:,} bytes")
    print(f"Recipe: {loaded.recipe.name} ({chosen})")
    recorded = f" ({trained_on.seconds:,.0f} s from {speakers})" * any(trained_on.takes)
    print(f"Trained on: {describe_sources(loaded)}{recorded}")
    print(describe_held_out(loaded), end="\n\n")
    takes = [f"{count}{' + typed' * typed}" for count, typed in zip(trained_on.takes, trained_on.typed, strict=True)]
    rows = zip(loaded.words, takes, *sizes.values(), loaded.sensitivities(), strict=True)
    print_table(
        ["Word", ">Takes", *(f">{name.title()}" for name in sizes), ">Sensitivity"],
        [list(map(str, row)) for row in rows],
    )


def describe_sources(model: earmark.Recognizer) -> str:
    takes, has_typed = sum(model.trained_on.takes), any(model.trained_on.typed)
    return " and ".join(["synthetic voices"] * has_typed + [counted(takes, "take")] * bool(takes))


def describe_held_out(model: earmark.Recognizer) -> str:
    """The estimate for the recorded words, and which words have none."""
    lines, takes = [_estimate(model)] * any(model.trained_on.takes), model.trained_on.takes
    if typed := [f"'{printable(word)}'" for word, count in zip(model.words, takes, strict=True) if not count]:
        lines.append(
            f"These words have only synthetic takes, so there is no estimate of their accuracy: {some_of(typed, 100)}. "
            "`earmark say` plays them, and real takes, given to `earmark add`, make them surer."
        )
    return "\n".join(lines)


def _estimate(model: earmark.Recognizer) -> str:
    if (held_out := model.held_out) is None:
        return "There is no estimate of the accuracy: each word had one take, or the words have changed since training."
    low, high = held_out.interval
    source = "from held-out speakers" if held_out.unit == "speakers" else "held out (new voices will do worse)"
    return (
        f"Of {counted(held_out.takes, 'take')} {source}, {held_out.right:,} were right "
        f"(95% interval {low:.0%} to {high:.0%}), and {held_out.accepted:,} of those accepted."
    )
