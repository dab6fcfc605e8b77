"""Takes, and the saved hits and near misses that may become takes."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from earmark.audio import files
from earmark.serve.home.keeper import label_of
from earmark.serve.studio.descriptions import describe_takes
from earmark.serve.studio.heard import describe_heard
from earmark.serve.studio.routes.shared import Content, Reply, Studio, Upload, wav_reply
from earmark.speech.corpus import Take

router = APIRouter()
Offset = Annotated[int, Query(ge=0)]


@router.get("/takes")
def takes(studio: Studio, word: str, offset: Offset = 0, limit: Annotated[int, Query(ge=0, le=500)] = 48) -> Reply:
    newest_first = list(describe_takes(studio.workspace.listing().takes_of(word)).values())[::-1]
    return Reply({"total": len(newest_first), "takes": newest_first[offset : offset + limit]})


@router.post("/takes")
def add_take(studio: Studio, word: str, sound: Upload, content: Content, speaker: str = "me", name: str = "") -> Reply:
    workspace = studio.workspace
    take = workspace.add_file(word, name, content, sound) if name else workspace.add(word, speaker, sound)
    return Reply(studio.changed(take))


@router.get("/takes/{id}/audio")
def take_audio(studio: Studio, id: str) -> Response:
    return wav_reply(studio.workspace.find(id).read())


@router.patch("/takes/{id}")
def move_take(studio: Studio, id: str, word: str) -> Reply:
    take, ticket = studio.workspace.move(id, word)
    return Reply(studio.changed(take) | {"undo": ticket})


@router.delete("/takes/{id}")
def delete_take(studio: Studio, id: str) -> Reply:
    ticket = studio.workspace.delete(id)
    studio.follower.poke()
    return Reply({"undo": ticket})


@router.post("/undo/{ticket}")
def restore_take(studio: Studio, ticket: str) -> Reply:
    return Reply(studio.changed(studio.workspace.restore(ticket)))


@router.get("/heard")
def heard(studio: Studio, offset: Offset = 0) -> Reply:
    waiting, model = studio.heard.waiting(), studio.follower.current.model
    own = describe_heard(waiting[offset], model) if offset < len(waiting) else None
    return Reply({"folder": str(studio.heard.folder), "total": len(waiting), "recording": own})


@router.get("/heard/{id}/audio")
def heard_audio(studio: Studio, id: str) -> Response:
    return wav_reply(files.read(studio.heard.find(id).path))


@router.post("/heard/{id}/take")
def keep_heard(studio: Studio, id: str, word: str) -> Reply:
    kept = studio.heard.find(id)
    ticket = studio.workspace.take_in(kept.path, word, is_correction=not (kept.is_hit and kept.label == label_of(word)))
    studio.follower.poke()
    return Reply({"undo": ticket})


@router.delete("/heard/{id}")
def delete_heard(studio: Studio, id: str) -> Reply:
    path = studio.heard.find(id).path
    return Reply({"undo": studio.workspace.trash.put(Take(path, "heard"), path.name)})
