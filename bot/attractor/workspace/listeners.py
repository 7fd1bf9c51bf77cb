"""A program that opens listening sockets in a sandbox's network, and hands them to the bot.

It is a process of its own because one with threads can't join a user namespace, and none can leave it.
It stays outside the sandbox's files and processes, so no command can see or alter it.
"""

import ctypes
import fcntl
import json
import os
import socket
import sys

_NS_GET_USERNS = 0xB701
_IP_FREEBIND = 15


def _join(namespace: int) -> None:
    if ctypes.CDLL(None, use_errno=True).setns(namespace, 0):  # os.setns needs Python 3.12
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _enter_network(report: int) -> None:
    said = b""
    while b"}" not in said:
        said += os.read(report, 4096) or sys.exit("bubblewrap did not start")
    network = os.open(f"/proc/{json.loads(said)['child-pid']}/ns/net", os.O_RDONLY)
    # The process itself may have moved on to a nested user namespace, which has no say over the network.
    owner = fcntl.ioctl(network, _NS_GET_USERNS)
    if not os.path.sameopenfile(owner, os.open("/proc/self/ns/user", os.O_RDONLY)):
        _join(owner)
    _join(network)


def _listen(family: socket.AddressFamily, address: str, port: int) -> int:
    listener = socket.socket(family)
    listener.setsockopt(socket.IPPROTO_IP, _IP_FREEBIND, 1)  # the loopback may not be up yet
    listener.bind((address, port))
    listener.listen(1024)
    return listener.detach()


def _has_ipv6() -> bool:
    try:
        socket.socket(socket.AF_INET6).close()
    except OSError:
        return False
    return True


def main(report: int, channel: int, *ports: int) -> None:
    _enter_network(report)
    listeners = [_listen(socket.AF_INET, "127.0.0.1", port) for port in ports]
    listeners += [_listen(socket.AF_INET6, "::1", port) for port in ports if _has_ipv6()]
    socket.send_fds(socket.socket(fileno=channel), [b"."], listeners)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
