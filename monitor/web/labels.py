"""The routes that write: an audit's questions and answers, and corrections."""

from typing import Annotated, Literal

from fastapi import APIRouter, Response
from msgspec import Struct
from msgspec.structs import asdict
from pydantic import BaseModel, Field

from monitor.app import audit
from monitor.app.filters import make_filter
from monitor.app.label import correct
from monitor.web.parameters import Writable
from monitor.web.replies import described, reply

AHEAD = 20  # posts drawn at a time

router = APIRouter(prefix="/labels")

Kind = Literal["negative", "neutral", "positive", "irrelevant"]
Name = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Int64 = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class Auditing(BaseModel, extra="forbid"):
    keyword: Name
    since: str | None = None
    until: str | None = None
    tz: str = "UTC"


class Answer(BaseModel, extra="forbid"):
    keyword: Name
    source: Name
    post_id: Name
    fingerprint: Int64
    text: str = ""
    label: Kind


class Undoing(BaseModel, extra="forbid"):
    keyword: Name


class Correction(BaseModel, extra="forbid"):
    id: Int64
    label: Kind | None


class Question(Struct):
    """A random post, without the model's verdict. Send it back with a `label`."""

    keyword: str
    source: str
    post_id: str
    fingerprint: str  # as a number, JavaScript would round it
    text: str


class Questions(Struct):
    posts: list[Question]
    labelled: int  # for this keyword, so far


@router.post("/draw", responses={200: described(Questions)})
def draw(database: Writable, asked: Auditing) -> Response:
    """The next random posts: the same ones until they are answered, and none once all are."""
    wanted = make_filter(asked.keyword, None, asked.since, asked.until, asked.tz)
    posts = list(map(_question, audit.next_posts(database, wanted, AHEAD)))
    return reply(Questions(posts, audit.progress(database, asked.keyword).labelled))


@router.post("/answer", status_code=204)
def answer(database: Writable, given: Answer) -> None:
    """Labels a drawn post."""
    audit.answer(database, audit.Question(**given.model_dump(exclude={"label"})), given.label)


@router.post("/undo", responses={200: described(Question | None)})
def undo(database: Writable, asked: Undoing) -> Response:
    """Takes back the keyword's last answer, and gives its post."""
    post = audit.undo(database, asked.keyword)
    return reply(post and _question(post))


@router.post("/correct", status_code=204)
def correction(database: Writable, given: Correction) -> None:
    """Changes the label of a listed post. `null` gives it back the model's."""
    correct(database, given.id, given.label)


def _question(post: audit.Question) -> Question:
    return Question(**asdict(post) | {"fingerprint": str(post.fingerprint)})
