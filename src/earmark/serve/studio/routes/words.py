"""The folder as a whole, and its words."""

from importlib.util import find_spec
from typing import Literal

from fastapi import APIRouter, Response

from earmark.serve.studio.descriptions import describe_model, describe_words
from earmark.serve.studio.guard import MOST_UPLOAD_BYTES
from earmark.serve.studio.routes.shared import Reply, Studio, wav_reply
from earmark.serve.studio.settings import Sensitivity
from earmark.serve.studio.trash import Gone
from earmark.speech.corpus import word_key
from earmark.speech.corpus.writing import checked_name
from earmark.speech.synthesis import espeak
from earmark.speech.synthesis.languages import Language, common_languages
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.synthesis.voices import speaker

router = APIRouter()


@router.get("/corpus")
def corpus(studio: Studio) -> Reply:
    workspace, follower = studio.workspace, studio.follower
    if follower.is_behind_the_file:
        follower.look()
    training, listing, settings = follower.status, workspace.listing(), workspace.settings
    return Reply(
        {
            "folder": str(workspace.folder),
            "words": describe_words(listing, settings),
            "extras": {word: len(takes) for word, takes in listing.extras.items()},
            "problems": listing.problems,
            "model": describe_model(follower, workspace, listing),
            "obstacle": follower.obstacle,
            "failure": follower.failure,
            "training": training,
            "recipe": settings.recipe,
            "sensitivity": settings.sensitivity,
            "heard": len(studio.heard.waiting()),
            "has_pretrained": bool(find_spec("safetensors")),
            "most_upload_bytes": MOST_UPLOAD_BYTES,
        }
    )


@router.get("/names")
async def check_name(name: str) -> Reply:
    return Reply({"name": checked_name(name)})


@router.get("/languages")
def languages() -> Reply:
    named = common_languages().items()
    return Reply([{"code": code, "name": name, "weakness": Language.named(code).weakness} for code, name in named])


@router.post("/words")
def add_word(studio: Studio, word: str, language: str | None = None) -> Reply:
    word = studio.workspace.add_word(word, _checked(language))
    studio.follower.poke()
    return Reply({"word": word})


@router.patch("/words")
def change_word(
    studio: Studio,
    word: str,
    name: str | None = None,
    language: str | None = None,
    sensitivity: Sensitivity | Literal[""] | None = None,
) -> Reply:
    """An empty `language` or `sensitivity` takes the word's own away."""
    studio.catch_up()
    if word_key(word) not in map(word_key, studio.workspace.listing().words):
        raise Gone(f"There is no word '{word}'.")
    if language is not None:
        studio.workspace.choose(lambda settings: settings.with_language(word, _checked(language)))
    if sensitivity is not None:
        studio.workspace.choose(
            lambda settings: settings.with_sensitivity(word, None if sensitivity == "" else sensitivity)
        )
    studio.follower.poke()
    return Reply({"word": word if name is None else studio.follower.rename(word, name)})


@router.delete("/words")
def remove_word(studio: Studio, word: str) -> Reply:
    studio.workspace.remove_word(word)
    studio.follower.poke()
    return Reply({})


@router.get("/words/audio")
def synthetic_audio(word: str, language: str) -> Response:
    phrases = Phrases.of(word, language)
    return wav_reply(espeak.speak(word, speaker(0, phrases.language)))


def _checked(language: str | None) -> str | None:
    if language:
        Language.named(language)
    return language or None
