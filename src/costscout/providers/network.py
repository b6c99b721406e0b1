"""The way to the provider through a company's network: its proxy and its certificates."""

import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from costscout.base.errors import UserError
from costscout.base.hosts import is_this_machine
from costscout.providers.backends import value_of
from costscout.providers.redaction import keep_secret

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def own_certificates() -> ssl.SSLContext | None:
    """The certificates that SSL_CERT_FILE names, to be trusted in place of the system's."""
    if not (file := value_of("SSL_CERT_FILE")):
        return None
    try:
        if b"-----BEGIN" in (content := Path(file).read_bytes()) or not content:
            return ssl.create_default_context(cafile=file)
        return ssl.create_default_context(cadata=content)  # the binary form, which Windows exports by default
    except OSError as error:
        why = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UserError(
            f"cannot use {file}, which SSL_CERT_FILE names: {why}. "
            "Set it to your company's root certificate, or unset it to use those that the system trusts"
        ) from error


def proxy_for(address: str) -> str | None:
    """We choose it ourselves, because the SDK fails on settings that do not even concern this address."""
    url, proxies = urlsplit(address), getproxies()
    scheme = url.scheme if proxies.get(url.scheme) else "all"
    if not proxies.get(scheme) or is_this_machine(url.hostname or "") or _is_exempt(url, proxies.get("no")):
        return None
    kind, _, rest = proxies[scheme].strip("\"' ").rpartition("://")
    kind = {"": "http", "socks": "socks5"}.get(kind.lower(), kind.lower())  # desktop settings write socks://
    with suppress(ValueError):
        proxy = urlsplit(f"{kind}://{rest}")
        keep_secret(unquote(proxy.password or ""))
        if kind in _PROXY_SCHEMES and proxy.hostname and proxy.port != 0:
            return proxy.geturl()
    raise UserError(
        f"{scheme.upper()}_PROXY is not a proxy that costscout can use. Write it as http://HOST:PORT or "
        "socks5://HOST:PORT, with any special character of a password in percent encoding"
    )


def without_password(address: str) -> str:
    url = urlsplit(address)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"


def _is_exempt(url: SplitResult, no_proxy: str | None) -> bool:
    if no_proxy is None:
        return bool(proxy_bypass(url.hostname or ""))  # the exceptions in the system settings of Windows and macOS
    return any(_covers(entry, url) for entry in no_proxy.lower().replace(",", " ").replace(";", " ").split())


def _covers(entry: str, url: SplitResult) -> bool:
    """An entry of NO_PROXY is `*`, an address, a network, or a domain with or without a scheme and a port."""
    host = url.hostname or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    with suppress(ValueError):
        named = urlsplit(entry if "://" in entry else f"//{entry}")
        domain = (named.hostname or "").lstrip("*.")
        return (
            (entry == "*" or host == domain or host.endswith(f".{domain}"))
            and named.scheme in ("", "all", url.scheme)
            and named.port in (None, url.port or (443 if url.scheme == "https" else 80))
        )
    return False
