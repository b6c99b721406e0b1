"""Whether a host is this machine, judged from its spelling alone, since a DNS answer can change."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address

_NAMES = ("localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback")


def is_loopback(host: str) -> bool:
    name, address = host.lower().removesuffix("."), _address(host)
    return address.is_loopback if address else name in _NAMES or name.endswith(".localhost")


def is_this_machine(host: str) -> bool:
    """Loopback, or else 0.0.0.0 or ::, which servers print as their address and which also lead to this machine."""
    return is_loopback(host) or bool((address := _address(host)) and address.is_unspecified)


def _address(host: str) -> IPv4Address | IPv6Address | None:
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))  # the system also takes 127.1 and 2130706433
    with suppress(ValueError):
        return (address := IPv6Address(host)).ipv4_mapped or address
    return None
