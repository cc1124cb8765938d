"""A mailbox, a chat or a phone, reached through Apprise."""

import logging
import re
from typing import NamedTuple

from headcount.settings.destinations import DestinationSettings
from headcount_models.errors import HeadcountError

_log = logging.getLogger(__name__)

TIMEOUT_S = 60.0
# Apprise's own words may quote a secret, so they only choose among these.
_CAUSES = {
    r"CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    r"STARTTLS extension|WRONG_VERSION_NUMBER": "it does not offer this kind of TLS at this port",
    r"Name or service not known|name resolution|No address": "its host name is not known",
    r"Connection refused|unreachable|No route": "it cannot be reached",
    r"timed out": "it does not answer",
    r"\(53[045], |AUTH extension|error=40[13]": "it refuses the login",
    r"(?:\(|was refused: )([45]\d\d)\b": r"its mail server refuses it, with code \1",
    r"error=(\d{3})": r"it answers with status \1",
}
_PARTLY_SENT = ("Sent ", "SMTP recipient ")
# Chats make links and mentions of these, even in plain text.
_INERT = str.maketrans("<>[]@", "\u2039\u203a()\uff20")


class NotSentError(HeadcountError):
    """A destination did not take a message."""


class Message(NamedTuple):
    """All of it is plain text. `csv` is an attachment's name and content."""

    subject: str
    lines: list[str]
    csv: tuple[str, bytes] | None = None
    is_alarm: bool = False


class Destination:
    """`site` starts each subject."""

    def __init__(self, settings: DestinationSettings, site: str | None = None) -> None:
        # Only an installation with destinations pays Apprise's 35 MB.
        import apprise

        log = logging.getLogger("apprise")
        log.propagate = False
        log.setLevel(logging.DEBUG)
        self.settings, self._prefix = settings, f"{site}: " if site else ""
        self._asset = apprise.AppriseAsset(
            app_id="headcount",
            app_desc="headcount",
            app_url="",
            image_url_mask="",
            image_url_logo="",
            image_path_mask=False,
            async_mode=False,
            http_redirects=False,
            service_timeout=TIMEOUT_S,
        )
        if not (service := apprise.Apprise.instantiate(settings.url, self._asset)):
            raise HeadcountError(
                f"destinations: the url of {settings.id} cannot be used; write it like "
                "mailtos://USER:PASSWORD@HOST?from=ADDRESS&to=ADDRESS, with the password "
                "percent-encoded, or as Apprise documents it for your service"
            )
        self._is_mail = service.service_name == "E-Mail"

    def send(self, message: Message) -> str | None:
        """Raise unless somebody got it. If only some recipients did, give the cause.

        That counts as sent, or the others would get it again at each try.
        """
        import apprise
        from apprise.attachment.memory import AttachMemory

        sender = apprise.Apprise(asset=self._asset)
        # As text, the URL would be split at its commas.
        sender.add(apprise.Apprise.instantiate(self.settings.url, self._asset) or [])
        name, content = message.csv or ("", b"")
        with sender.notify(
            "\n".join(map(self._as_text, message.lines)),
            self._as_text(self._prefix + message.subject),
            apprise.NotifyType.WARNING if message.is_alarm else apprise.NotifyType.INFO,
            apprise.NotifyFormat.TEXT,
            attach=AttachMemory(content, name, "text/csv") if name else None,  # type: ignore[no-untyped-call]
            log_level=logging.DEBUG,
        ) as result:
            if result:
                return None
            said = [entry.message for entry in result.logs()]
        cause = _cause("\n".join(said))
        if not any(each.startswith(_PARTLY_SENT) for each in said):
            raise NotSentError(
                f"the destination {self.settings.id} did not take the message: {cause}"
            )
        _log.warning(
            "destination %s: only some recipients got a message: %s", self.settings.id, cause
        )
        return cause

    def _as_text(self, line: str) -> str:
        line = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+", " ", line)
        # A mail program would decode what follows `=?` in a subject.
        return line.replace("=?", "= ?") if self._is_mail else line.translate(_INERT)


def _cause(said: str) -> str:
    for pattern, words in _CAUSES.items():
        if found := re.search(pattern, said):
            return found.expand(words)
    return "check its url"
