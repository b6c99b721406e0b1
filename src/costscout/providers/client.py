"""The SDK's client for a back end, and what its errors mean. Importing the SDK takes a second."""

import os
import re
import ssl
from collections.abc import Iterator
from functools import partial

import anthropic
import httpx2

from costscout.base.errors import UserError
from costscout.base.hosts import is_this_machine
from costscout.base.text import one_line
from costscout.providers.backends import Backend
from costscout.providers.network import own_certificates, proxy_for
from costscout.providers.protocol import AccountFault, CallFailed, PassingFault
from costscout.providers.redaction import keep_header_secret, redact

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrockMantle | anthropic.AsyncAnthropicVertex


def open_client(backend: Backend) -> Client:
    # The SDK's retries obey any `retry-after`, miss faults in mid-stream and leave no record, so we do our own.
    build = partial(
        getattr(anthropic, backend.client), **backend.arguments, max_retries=0, timeout=httpx2.Timeout(None, connect=10)
    )
    try:
        # The proxy depends on the address, which the SDK works out. A client that can send nothing tells it.
        url = build(http_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport())).base_url
        # Given a transport, the SDK reads no proxy settings, and sets no socket options that a system may lack.
        transport = httpx2.AsyncHTTPTransport(
            proxy=proxy_for(str(url)),
            verify=own_certificates() or httpx2.create_ssl_context(trust_env=not os.environ.get("SSL_CERT_FILE")),
            limits=anthropic.DEFAULT_CONNECTION_LIMITS,
        )
        http_client = anthropic.DefaultAsyncHttpxClient(
            transport=transport,
            # A redirect would take documents off this machine, or a cloud's key to another host.
            follow_redirects=backend.name == "anthropic" and not is_this_machine(url.host),
            event_hooks={"request": [_note_credentials]},
        )
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError) as error:
        raise UserError(f"{_said(error)}. Check {backend.address_variables}, and any proxy setting") from None
    client: Client = build(http_client=http_client)
    return client


async def _note_credentials(request: httpx2.Request) -> None:
    for header in request.headers.items():
        keep_header_secret(*header)


def connection_fault(error: Exception) -> CallFailed:
    causes = list(_causes(error))
    said = re.sub(r"^Connection (to \S+ )?failed: ", "", _said(error))
    if untrusted := next((cause for cause in causes if isinstance(cause, ssl.SSLCertVerificationError)), None):
        # Windows and macOS check certificates themselves, and may give no `verify_message`.
        said = str(getattr(untrusted, "verify_message", None) or said).rstrip(".")
        return AccountFault(
            f"the server's certificate is not trusted: {said}. If your company inspects secure connections, ask for "
            "its root certificate, and set SSL_CERT_FILE to that file",
            about="endpoint",
        )
    is_proxy = any(isinstance(cause, httpx2.ProxyError) for cause in causes)
    if is_proxy and any(sign in said.lower() for sign in ("401", "403", "407", "authentication", "password")):
        return AccountFault(
            f"the proxy refused the connection: {said}. Put your name and password in HTTPS_PROXY, as in "
            "http://NAME:PASSWORD@HOST:PORT, or ask for the provider's address to be allowed",
            about="endpoint",
        )
    return PassingFault(f"the connection to the {'proxy' if is_proxy else 'provider'} failed: {said}", about="endpoint")


def sign_in_fault(error: Exception) -> CallFailed:
    return AccountFault(f"signing in failed: {_said(error)}", about="key")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _said(error: BaseException) -> str:
    return one_line(redact(str(error)), 200).rstrip(".") or type(error).__name__
