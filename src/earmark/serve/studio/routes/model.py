"""The model: its settings, its training, and taking it away."""

from dataclasses import replace

from fastapi import APIRouter, Response

from earmark import export
from earmark.serve.studio.routes.shared import Reply, Sensitivity, Studio
from earmark.serve.studio.snippets import snippets
from earmark.serve.studio.trash import Gone
from earmark.speech.corpus import word_key
from earmark.speech.training.recipes import DEFAULT_RECIPE, make_recipe

router = APIRouter()


@router.patch("/settings")
def change_settings(
    studio: Studio, recipe: str | None = None, sensitivity: Sensitivity = None, wake: str | None = None
) -> Reply:
    """An empty `wake` is for no wake word."""
    studio.catch_up()
    workspace = studio.workspace
    if wake and word_key(wake) not in map(word_key, workspace.listing().words):
        raise Gone(f"There is no word '{wake}'.")
    if recipe not in (None, workspace.settings.recipe):
        studio.follower.failure = ""
        workspace.choose(lambda settings: replace(settings, recipe=make_recipe(recipe, {}).name, options={}))
    if sensitivity is not None:
        workspace.choose(lambda settings: replace(settings, sensitivity=sensitivity))
    if wake is not None:
        workspace.choose(lambda settings: replace(settings, wake=word_key(wake) or None))
    studio.follower.poke()
    return Reply({})


@router.get("/training")
async def training(studio: Studio) -> Reply:
    return Reply(studio.follower.status)


@router.get("/news")
def news(studio: Studio) -> Reply:
    return Reply({"version": f"{studio.follower.version} {studio.heard.version}", "training": studio.follower.status})


@router.post("/training")
def start_training(studio: Studio, recipe: str = DEFAULT_RECIPE) -> Reply:
    change_settings(studio, recipe)
    studio.follower.train()
    return Reply(studio.follower.status)


@router.delete("/training")
def cancel_training(studio: Studio) -> Reply:
    studio.follower.cancel()
    return Reply(studio.follower.status)


@router.get("/model")
def model(studio: Studio) -> Response:
    studio.follower.poke()
    studio.follower.model()
    return _attachment(studio.workspace.model_path.name, studio.workspace.model_path.read_bytes())


@router.get("/onnx")
def onnx_file(studio: Studio) -> Response:
    studio.follower.poke()
    return _attachment("words.onnx", export.onnx_bytes(studio.follower.model()))


@router.get("/page")
def web_page(studio: Studio) -> Response:
    studio.follower.poke()
    return _attachment("words-page.zip", export.page_zip(studio.follower.model()))


def _attachment(name: str, content: bytes) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type="application/octet-stream")


@router.get("/snippets")
def use(studio: Studio) -> Reply:
    workspace, model = studio.workspace, studio.follower.model()
    take = next((take.path for own in workspace.listing().words.values() for take in own.values()), None)
    return Reply(snippets(workspace.model_path, workspace.settings.wake_word(model), studio.heard.folder, take))
