"""A real SMTP server on loopback, which asks for STARTTLS and a login as providers do."""

import email
import email.policy
import ssl
from contextlib import AbstractContextManager
from urllib.parse import quote

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.rig.servers import PASSWORD, free_port

LOGIN = b"shop", PASSWORD.encode()


class MailServer(AbstractContextManager):
    """It has no mailbox for `gone@`. Trust it by setting SSL_CERT_FILE to its `authority`."""

    def __init__(self, folder):
        self.mails, self.port, self.is_busy = [], free_port(), False
        authority, self.authority = trustme.CA(), folder / "mail-authority.pem"
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").configure_cert(
            context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        )
        self._server = Controller(
            self,
            "127.0.0.1",
            self.port,
            server_hostname="mail.example",
            tls_context=context,
            require_starttls=True,
            auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1] == LOGIN, handled=False),
        )
        self._server.start()

    def __exit__(self, *_):
        self._server.stop()

    def url(self, to="boss@shop.example", password=PASSWORD, port=None):
        login = f"shop:{quote(password, safe='')}"
        return f"mailtos://{login}@127.0.0.1:{port or self.port}?from=door@shop.example&to={to}"

    @property
    def subjects(self):
        return [mail["Subject"] for mail in self.mails]

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        if self.is_busy or address.startswith("gone@"):
            return "451 Try later" if self.is_busy else "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def text_of(mail):
    return mail.get_body().get_content().replace("\r\n", "\n").strip()
