"""Sends queued alerts, each to each address once, and tries again until they arrive."""

from __future__ import annotations

import logging
from datetime import timedelta
from typing import TYPE_CHECKING

from monitor.errors import MonitorError
from monitor.insight.alerts.wording import explain, message
from monitor.store.database import Database
from monitor.store.state.deliveries import claim_delivery, mark_sent, postpone

if TYPE_CHECKING:
    from monitor.insight.alerts.addresses import Address

log = logging.getLogger(__name__)

LEASE = timedelta(minutes=2)  # a sender that is silent for this long is taken to have died
FIRST_WAIT = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)


class Sender:
    """For one address, so that one that hangs holds up no other."""

    def __init__(self, database: Database, address: Address) -> None:
        self._database, self._address = database, address
        self.key = address.key(database.id)

    def send_due(self) -> None:
        while delivery := claim_delivery(self._database, self.key, LEASE):
            alert = delivery.alert
            try:
                self._address.send(*message(alert, explain(self._database, alert)))
            except MonitorError as error:
                wait = min(FIRST_WAIT * 2 ** min(delivery.attempt - 1, 20), LONGEST_WAIT)
                postpone(self._database, delivery, wait)
                log.warning("%s; trying again in %d s", error, wait.total_seconds())
                return
            mark_sent(self._database, delivery)
            log.info("sent the alert on %s to %s", alert.keyword, self._address.name)
