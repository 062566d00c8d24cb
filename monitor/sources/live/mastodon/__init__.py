"""Mastodon's hashtag and public streams. The position is the newest status id per timeline."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Event
from typing import NoReturn

from websockets.exceptions import ConnectionClosed

from monitor.conditions import USUAL_LAG, State
from monitor.config import MastodonSettings, Watch
from monitor.formats import mastodon
from monitor.formats.parsing import NOT_A_POST
from monitor.sources.live import Source, warn_of_stars
from monitor.sources.live.mastodon.api import Server, choose_timelines
from monitor.sources.live.mastodon.catch_up import Abandoned, CatchUp
from monitor.sources.live.mastodon.stream import Message, Stream, open_stream


class Mastodon(Source[MastodonSettings]):
    section = MastodonSettings
    token_variable = "MASTODON_TOKEN"
    catches_up_by_keyword = True

    def __post_init__(self) -> None:
        self._token = self.read_token()
        self._server = Server(self.settings, self._token)
        self.check(self.watches)

    def check(self, watches: Sequence[Watch]) -> None:
        if choose_timelines(self.settings, watches)[0].tag:
            warn_of_stars("mastodon", watches)

    def follow(self) -> NoReturn:
        link, idle = self.link, self.settings.idle_timeout
        self._server.discover()
        self._subscribed: Sequence[Watch] = ()
        self._served: Sequence[Watch] = ()
        catch_up = CatchUp(self._server, link)
        with (
            open_stream(self._server, link, self._token, idle) as stream,
            self.beside(partial(self._serve_watches, stream, catch_up)),
        ):
            while True:
                asked, message = link.clock.now(), stream.read()
                if isinstance(message, Message):
                    self._deliver(message, stream, catch_up)
                elif message:
                    link.put([message.skipped()])
                # A dead socket is as quiet as a live one, until a ping goes unanswered.
                link.put([], asked if message else asked - min(idle, USUAL_LAG / 2))

    def _serve_watches(self, stream: Stream, catch_up: CatchUp, done: Event) -> None:
        """Subscribes first, so that nothing falls between the timelines and the stream."""
        if (watches := self.watches) is self._served:
            return
        timelines = choose_timelines(self.settings, watches)
        with suppress(Abandoned, ConnectionClosed):  # the reader says why
            if watches is not self._subscribed:
                catch_up.forget_held()
                stream.subscribe(timelines)
                self._subscribed = watches
            self.link.report_progress(self.link.held(), 0)
            self.link.report(State.LIVE)
            catch_up.run(timelines, done)
            self._served = watches

    def _deliver(self, message: Message, stream: Stream, catch_up: CatchUp) -> None:
        name, payload = self._server.name, str(message.payload)
        if message.event in ("update", "status.update"):
            item = mastodon.decode(payload, name)
            self.link.put([item.event])
            if message.event == "update" and (timeline := stream.timelines.get(message.tag)):
                catch_up.move(timeline, item.local_id)
        elif message.event == "delete":
            catch_up.note_deletion(payload)
            self.link.put([mastodon.deletion(name, payload)])
        else:
            self.link.put([NOT_A_POST])
