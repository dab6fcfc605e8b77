"""The application: the page, the routes, and how a failure is answered."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from earmark.errors import EarmarkError
from earmark.serve.studio.guard import Guard
from earmark.serve.studio.routes import model, streams, takes, words
from earmark.serve.studio.routes.shared import Reply, State
from earmark.serve.studio.trash import Gone

_STATIC = Path(__file__).with_name("static")


async def _refuse(_: Request, error: Exception) -> Reply:
    match error:
        case HTTPException():
            return Reply({"error": error.detail}, error.status_code)
        case RequestValidationError():
            return Reply({"error": " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())}, 400)
        case OSError():
            return Reply({"error": f"{error.filename or 'The folder'}: {error.strerror}."}, 500)
    return Reply({"error": str(error)}, 404 if isinstance(error, Gone) else 400)


def make_app(state: State, token: str) -> Guard:
    handlers = dict.fromkeys([EarmarkError, OSError, HTTPException, RequestValidationError], _refuse)
    app = FastAPI(openapi_url=None, exception_handlers=handlers)  # type: ignore[arg-type]
    app.state.studio = state
    for routes in words, takes, model, streams:
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    return Guard(app, token)
