"""Which addresses belong to the internet, and not to this machine or the network around it."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_network

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global. The first is Azure's host agent, which hosted runners can reach.
_SPECIAL = ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16", "3fff::/20")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST:
            return False
    special = any(address in ip_network(network) for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special


def is_own(address: IPv4Address | IPv6Address) -> bool:
    """Whether it is one of this machine's, which a firewall in front of the machine doesn't guard."""
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True
