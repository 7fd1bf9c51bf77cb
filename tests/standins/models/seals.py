"""Identifiers and tamper-evident signatures.

A seal depends on its content alone, so a conversation can be resumed against another stand-in.
"""

import hashlib
import json
import secrets


def new_id(prefix):
    return prefix + secrets.token_hex(12)


def seal(*values):
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:24]
