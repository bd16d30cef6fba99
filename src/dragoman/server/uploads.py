"""Documents that were uploaded. They are held in memory under unguessable names, and expire."""

import asyncio
import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from urllib.parse import quote

from starlette.responses import Response

from dragoman.documents import formats
from dragoman.documents.core.document import Malformed
from dragoman.errors import DragomanError, InputError
from dragoman.models.routing.detection import Detected
from dragoman.server import recordings
from dragoman.server.advice import for_client
from dragoman.server.orders import Answer, Order, Sent
from dragoman.server.recordings import Sound
from dragoman.server.refusal import Refusal, overloaded
from dragoman.server.service import Service
from dragoman.server.settings import MAX_RUNNING_UPLOADS
from dragoman.text.lines import find_encoding

_ROOM = 8  # There is room for this many uploads of the largest size.
_MOST = 1000
log = logging.getLogger("dragoman")


@dataclass
class Upload:
    name: str
    size: int
    owner: str | None
    """Who sent it through DeepL's route. None for LibreTranslate's, whose link needs no key."""
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    key: str = field(default_factory=lambda: secrets.token_hex(32))
    progress: float = 0.0
    source: Detected | None = None
    task: asyncio.Task[None] = field(init=False)
    result: tuple[bytes, Answer] | None = None
    error: str | None = None
    """The message of a failure, which names the file."""
    refusal: Refusal | None = None
    """The cause of that failure, if the file is not to blame."""

    @property
    def is_empty(self) -> bool:
        """Whether it is done, and had nothing to translate."""
        return bool(self.result and not self.result[1].segments)

    @property
    def characters(self) -> int:
        """How many the client is billed for."""
        return len(self.result[1].translation.text) if self.result else 0

    def failure(self) -> DragomanError:
        message = self.error or "the file is not translated yet; try again shortly"
        if self.refusal:
            return Refusal(self.refusal.status, message, self.refusal.retry_after)
        return InputError(message)

    def finished(self) -> tuple[bytes, Answer]:
        if not self.result:
            raise self.failure()
        return self.result

    def response(self) -> Response:
        """Gives the translated file as a download, never with a type that a browser would run."""
        data, _ = self.finished()
        plain = re.sub(r"[^A-Za-z0-9._-]", "_", self.name)
        names = f"filename=\"{plain}\"; filename*=UTF-8''{quote(self.name, safe='')}"
        headers = {"Content-Disposition": f"attachment; {names}"}
        return Response(data, media_type="application/octet-stream", headers=headers)


def file_name(given: str) -> PurePosixPath:
    """A client's name for its file, made fit for messages and headers."""
    printable = "".join(filter(str.isprintable, given.replace("\\", "/")))
    return PurePosixPath(PurePosixPath(printable).name[-150:])


class Uploads:
    def __init__(self, service: Service, max_upload: int, keep_seconds: float) -> None:
        self._service = service
        self._room = _ROOM * max_upload
        self._keep_seconds = keep_seconds
        self._held: dict[str, Upload] = {}
        self._passing: list[int] = []

    def start(self, name: str, data: bytes, order: Order, owner: str | None = None) -> Upload:
        path = file_name(name)
        sent: Sent | Sound
        if path.suffix.lower() in recordings.SUFFIXES:
            self._service.require_speech()
            sent, suffix = Sound(path.name, data), ".srt"
        elif format := formats.of(path):
            sent, suffix = Sent(path.name, format, data), path.suffix
        else:
            cause = formats.unknown_suffix(path, "the formats are")
            raise InputError(f"{path.name or 'the file'} {cause}")
        find_encoding(order.encoding)
        self._service.admit_file(order)
        self._check_room(len(data))
        upload = Upload(f"{path.stem}.{order.target}{suffix}", len(data), owner)
        order = replace(order, progress=lambda share: setattr(upload, "progress", share))
        order = replace(order, detected=lambda found: setattr(upload, "source", found))
        upload.task = asyncio.create_task(self._run(upload, sent, order))
        self._held[upload.id] = upload
        return upload

    @contextmanager
    def room_for(self, size: int) -> Iterator[None]:
        """For a file that is answered in its own request. It counts as one that is running."""
        self._check_room(size)
        self._passing.append(size)
        try:
            yield
        finally:
            self._passing.remove(size)

    def _check_room(self, size: int) -> None:
        held = self._held.values()
        running = len(self._passing) + sum(not upload.task.done() for upload in held)
        taken = sum(self._passing) + sum(upload.size for upload in held)
        if len(held) >= _MOST or running >= MAX_RUNNING_UPLOADS or taken + size > self._room:
            raise overloaded("documents")

    async def _run(self, upload: Upload, sent: Sent | Sound, order: Order) -> None:
        try:
            upload.result = await self._service.translate_file(sent, order)
            # A zipped file may hold far more text than its size shows.
            upload.size = max(len(upload.result[0]), upload.characters)
        except InputError as error:
            joint = "" if isinstance(error, Malformed) else ": "
            said = str(error) if str(error).startswith(sent.name) else f"{sent.name}{joint}{error}"
            upload.error = sent.name + for_client(said.removeprefix(sent.name))
        except Refusal as refusal:
            # Its traceback would hold on to the whole document.
            upload.refusal = Refusal(refusal.status, str(refusal), refusal.retry_after)
            upload.error = f"{sent.name}: {refusal}"
        except Exception as error:
            log.error("a document failed with %s", type(error).__name__)
            upload.error = f"{sent.name} could not be translated; check it, or save it anew"
        asyncio.get_running_loop().call_later(self._keep_seconds, self._held.pop, upload.id, None)

    def find(self, id: str, owner: str | None = None, key: str = "") -> Upload:
        """A document that has an owner is found only by that owner, with the document's key."""
        upload = self._held.get(id)
        if (
            not upload
            or upload.owner != owner
            or (owner is not None and not secrets.compare_digest(key.encode(), upload.key.encode()))
        ):
            raise Refusal(404, "there is no such document, or it has expired; upload it again")
        return upload

    def remove(self, upload: Upload) -> None:
        upload.task.cancel()
        self._held.pop(upload.id, None)
