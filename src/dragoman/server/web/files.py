"""The web page's routes for a document.

Unlike DeepL's, they give a result any number of times, so an answer that is lost loses no file.
"""

from dataclasses import replace

import msgspec
from fastapi import APIRouter

from dragoman.errors import InputError, first_line
from dragoman.models.routing.detection import Detected
from dragoman.server.endpoints import Call, Params, route
from dragoman.server.uploads import Upload
from dragoman.server.web.text import Choices, described, usable_target
from dragoman.workflows.review.report import report_page

router = APIRouter(tags=["The web page"])
_MOST_WARNINGS = 5  # The report has them all.


class NewFile(Params, kw_only=True):
    choices: str
    """As JSON, since a form has no nested fields."""
    encoding: str = "utf-8"


class FileChoices(Choices):
    bilingual: bool = False


class Ticket(Params, kw_only=True):
    id: str
    key: str

    def find(self, call: Call) -> Upload:
        return call.server.uploads.find(self.id, call.owner, self.key)


class Status(Ticket, kw_only=True):
    target: str


@route(router, "POST", "/page/translate_file", upload=True)
async def upload_file(call: Call, params: NewFile) -> object:
    try:
        choices = msgspec.json.decode(params.choices, type=FileChoices)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"`choices` is wrong: {first_line(error)}") from None
    order = choices.order(choices.named_source(), choices.target)
    order = replace(order, encoding=params.encoding, bilingual=choices.bilingual)
    upload = call.server.uploads.start(*call.file(), order, call.owner)
    upload.task.add_done_callback(lambda _: call.bill(upload.characters))
    return {"id": upload.id, "key": upload.key}


@route(router, "POST", "/page/file/status", "key")
async def file_status(call: Call, params: Status) -> object:
    """`unserved` is a file whose language has no way to the target. It may have one `instead`."""
    upload, target = params.find(call), params.target
    if not upload.task.done():
        return {"state": "translating", "progress": upload.progress}
    if upload.is_empty:
        return {"state": "empty"}
    if upload.source:
        usable = usable_target(call.server.service.router, upload.source.language, target)
        if usable != target:
            return {"state": "unserved", "source": described(upload.source), "instead": usable}
    if not upload.result:
        return {"state": "failed", "error": upload.error}
    answer = upload.result[1]
    return {
        "state": "done",
        "name": upload.name,
        "source": described(answer.detected),
        "pivot": answer.pivot,
        "seeming": answer.seeming and described(Detected(answer.seeming, 1.0)),
        "segments": len(answer.segments),
        "matches": answer.matches,
        "doubtful": sum(segment.review for segment in answer.segments),
        "warnings": answer.translation.warnings[:_MOST_WARNINGS],
        "moreWarnings": len(answer.translation.warnings[_MOST_WARNINGS:]),
    }


@route(router, "POST", "/page/file/result", "key")
async def file_result(call: Call, params: Ticket) -> object:
    return params.find(call).response()


@route(router, "POST", "/page/file/report", "key")
async def file_report(call: Call, params: Ticket) -> object:
    """The review report, as a page in a string. No browser opens that under this origin."""
    _, answer = params.find(call).finished()
    # Warnings about the file as a whole are in no segment's row, so they become notices.
    own = {warning for segment in answer.segments for warning in segment.warnings}
    notices = [w for w in answer.translation.warnings if w.partition(": ")[2] not in own]
    return await call.server.service.run_queued(lambda _: report_page(answer.segments, notices))


@route(router, "POST", "/page/file/remove", "key")
async def remove_file(call: Call, params: Ticket) -> object:
    call.server.uploads.remove(params.find(call))
    return {}
