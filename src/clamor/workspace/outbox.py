"""Sending what is in the outbox, through Apprise. A message stays until every target has taken it."""

import logging
import os
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from string import Template
from zoneinfo import ZoneInfo

from clamor.workspace.database import Database, column, one, span, stamp, time_of
from clamor.workspace.folder import Workspace
from clamor.workspace.messages import DAY, Message, alert_message, digest_message, inert
from clamor.workspace.settings import Settings

FIRST_PAUSE, LONGEST_PAUSE = timedelta(seconds=15), timedelta(minutes=15)
PATIENCE = 30  # seconds for one target


def post_notice(db: Database, settings: Settings, notice: str) -> None:
    if settings.alerts.to:
        db.execute("INSERT INTO outbox (notice) VALUES (?)", (notice,))


def post_digest(workspace: Workspace) -> None:
    """Put today's digest in the outbox, if its time has come."""
    settings = workspace.settings
    if settings.alerts.digest is None or not settings.alerts.to:
        return
    now = datetime.now(ZoneInfo(settings.timezone))
    due = datetime.combine(now.date(), settings.alerts.digest, now.tzinfo)
    with workspace.reading() as db:
        last = one(db, "SELECT max(digest_to) FROM outbox")
    due -= DAY if due > now and last else timedelta(0)  # last night's is still owed
    if due <= now and stamp(due) > (last or 0):
        with workspace.writing() as db:
            db.execute("INSERT OR IGNORE INTO outbox (digest_to) VALUES (?)", (stamp(due),))


def deliver(workspace: Workspace, *, patient: bool) -> tuple[list[str], list[str]]:
    """Returns the titles that were sent, and what went wrong. If `patient`, a failed message waits ever longer."""
    settings, sent = workspace.settings, []
    targets = {sha256(target.encode()).hexdigest()[:16]: place for place, target in enumerate(settings.alerts.to)}
    faults: dict[str, str] = {}
    with workspace.lock("send"):
        with workspace.reading() as db:
            numbers = _due(db, patient) if targets else []
        for number in numbers:
            with workspace.reading() as db:
                message = _message(db, number, settings)
                left = sorted(targets.keys() - column(db, "SELECT target FROM deliveries WHERE message = ?", number))
            for key in left if message else ():
                if key not in faults and message and (fault := _send(message, settings.alerts.to[targets[key]])):
                    faults[key] = f"Target {targets[key] + 1} of alerts.to {fault}. Its messages wait in the outbox."
                if key not in faults:
                    with workspace.writing() as db:
                        db.execute(
                            "INSERT INTO deliveries SELECT message, ? FROM outbox WHERE message = ?", (key, number)
                        )
            error = " ".join(faults[key] for key in left if key in faults) or None
            with workspace.writing() as db:
                db.execute(
                    "UPDATE outbox SET attempts = attempts + 1, tried_at = ?, error = ?, sent_at = ? WHERE message = ?",
                    (stamp(), error, None if error else stamp(), number),
                )
            sent += [message.title] if message and not error else []
    return sent, list(faults.values())


def _due(db: Database, patient: bool) -> list[int]:
    pause = f"min({span(FIRST_PAUSE)} << min(attempts - 1, 10), {span(LONGEST_PAUSE)})" if patient else "0"
    query = f"SELECT message FROM outbox WHERE sent_at IS NULL AND coalesce(tried_at + {pause}, 0) <= ? ORDER BY 1"
    return column(db, query, stamp(datetime.now(UTC)))


def _message(db: Database, number: int, settings: Settings) -> Message | None:
    match db.execute("SELECT alert, notice, digest_to FROM outbox WHERE message = ?", (number,)).fetchone():
        case int(alert), _, _:
            return alert_message(db, alert, settings)
        case _, str(notice), _:
            return Message("Clamor", inert(notice, 1000))
        case _, _, int(end):
            return digest_message(db, time_of(end), settings)
    return None  # its posts were purged just now


def _send(message: Message, target: str) -> str | None:
    """What went wrong, in words that have nothing of the target's URL."""
    import apprise  # slow to import

    logging.getLogger("apprise").disabled = True  # its warnings quote URLs and replies
    template = Template(target)
    if unset := [name for name in template.get_identifiers() if not os.environ.get(name)]:
        return f"needs the environment variable {unset[0]}" if unset[0].isupper() else "has a $: write it as $$"
    sender = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Clamor", app_desc="Clamor", image_url_mask=""))
    if not sender.add(template.safe_substitute(os.environ)):
        return "is not a URL that Apprise knows, such as slack://, mailtos:// or jsons:// for a webhook"
    taken = sender.notify(
        message.body, message.title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT, timeout=PATIENCE
    )
    return None if taken else "did not take the message"
