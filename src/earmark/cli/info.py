"""`earmark info`."""

import earmark
from earmark.cli import options
from earmark.cli.terminal import counted, print_json, print_table


def info(model: options.Model, json: options.Json = False) -> None:
    """Describe a model: its words, recipe and sizes, and what it was trained on."""
    loaded, size = earmark.load(model), model.stat().st_size
    sizes, trained_on, settings = loaded.scorer.sizes(), loaded.trained_on, vars(loaded.recipe)
    if json:
        summary = {"words": loaded.words, "recipe": loaded.recipe.name, "options": settings, "bytes": size}
        print_json(summary | sizes | {"trained_on": vars(trained_on)})
        return
    speakers = counted(trained_on.speakers, "speaker") if trained_on.speakers else "unnamed speakers"
    chosen = ", ".join(
        f"{name} {value}" for name, value in settings.items() if value not in (None, "") and value is not False
    )
    print(f"{model}: {counted(len(loaded.words), 'word')}, {size:,} bytes")
    print(f"Recipe: {loaded.recipe.name} ({chosen})")
    print(f"Trained on: {counted(sum(trained_on.takes), 'take')} ({trained_on.seconds:,.0f} s) from {speakers}\n")
    rows = zip(loaded.words, trained_on.takes, *sizes.values(), strict=True)
    print_table(["Word", ">Takes", *(f">{name.title()}" for name in sizes)], [list(map(str, row)) for row in rows])
